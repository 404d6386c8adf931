#!/usr/bin/env bash
# Records what a release stores for a small user: record.sh ARCHIVE.tar.gz, with that release's `beckmann` on PATH.
set -euo pipefail
archive=$(realpath "$1")
unset "${!BECKMANN_@}" "${!XDG_@}"
export HOME=/tmp/recorded-home BECKMANN_MODEL__BACKEND=none BECKMANN_EMBEDDER=none BECKMANN_RERANKER=none
mkdir "$HOME" "$HOME/self-improving"
cd "$HOME"

{ printf '# Memory\n\n'; for n in $(seq 24); do echo "- Shelf $n holds the glaze called tint$n"; done; } >self-improving/memory.md
for _ in 1 2 3; do beckmann memory add "The kiln is serviced in March" --project pottery; done
beckmann persona weight studio 0.2
beckmann persona crisis studio --hours 720
for _ in 1 2 3; do beckmann memory add "I prefer stoneware clay" --persona studio; done
beckmann ask --no-deep --persona studio --thread firing "We decided to fire on Sundays. Which cone suits stoneware?"
beckmann ask --deep "Can a scientific theory ever be proved true?"
beckmann ask --deep --persona studio "If the galaxy is so old, why have we heard from no aliens?"
beckmann ask --deep "Why do tectonic plates drift across the mantle?"
beckmann ask "What is consciousness?"
beckmann flush
beckmann ask --no-deep "We decided to buy the blue wheel. Where does it go?"
export BECKMANN_HOT_LIMIT=20
beckmann memory tidy
beckmann memory undo
beckmann memory add "Invoices go out on Fridays" --project shop
beckmann memory search kiln

date --iso-8601=seconds >recorded-at
tar --create --gzip --owner=0 --group=0 --numeric-owner --exclude=.cache --exclude=index.html --file "$archive" .
rm -r "$HOME"
