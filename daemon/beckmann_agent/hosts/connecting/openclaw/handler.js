import { execFile } from "node:child_process";

const [program, ...first] = $command;
const environment = $environment;
const home = $home;

// The rest of an event holds OpenClaw's whole configuration, keys included.
export default function handler({ type, action, sessionKey, context }) {
  const event = { type, action, sessionKey, home, context: { content: action === "received" ? context?.content : "" } };
  return new Promise((resolve) => {
    const options = { timeout: 15000, env: { ...process.env, ...environment } };
    const { stdin } = execFile(program, [...first, "hook", "openclaw"], options, () => resolve());
    stdin.on("error", () => {});
    stdin.end(JSON.stringify(event));
  });
}
