// What can be done next with a candidate, as [purpose, command].

function nextSteps({ id, status, unwritten }, namesakes) {
  const accept = `beckmann candidates accept ${id}`;
  const describe = `${accept} --description ""`;
  const reject = ["Or turn it down", `beckmann candidates reject ${id}`];
  if (status === "closed") return [];
  if (status === "rejected") return [["Accept it after all", accept]];
  const rival = namesakes.find((other) => other.status === "accepted");
  if (status === "open" && rival) {
    const merge = ["Its name is taken. Merge it into that candidate", `beckmann candidates merge ${rival.id} ${id}`];
    return [merge, ["Or write another name between the quotes, which accepts it", `${accept} --id ""`], reject];
  }
  if (status === "open") return [unwritten ? ["Write its description between the quotes, which accepts it", describe] : ["Accept it as drafted", accept], reject];
  return [
    ...(unwritten ? [["Write its description between the quotes", describe]] : []),
    ["Export what is accepted", `beckmann candidates export --output patch.json`],
    ["Then add it to a copy of the graph", "beckmann graph apply patch.json --output new/graph.json"],
    ["Or make a file to send to the graph's author", `beckmann candidates export --bundle --output gaps.json`],
  ];
}
