# Sourced by the other scripts, which set $root. `ensure_environment [EXTRA]` makes .venv match pyproject.toml.
# When it already does, this costs one file comparison. All that it prints goes to stderr.

venv=$root/.venv

ensure_environment() {
    is_current "${1:-}" && return
    command -v flock >/dev/null 2>&1 || { install_environment "${1:-}" >&2 </dev/null; return; }
    (
        flock 9 # two first runs at once must not build the same folder
        is_current "${1:-}" || install_environment "${1:-}"
    ) 9>"$root/.venv.lock" >&2 </dev/null
}

is_current() {
    [ -x "$venv/bin/python" ] && [ -f "$venv/.root" ] || return 1
    IFS= read -r built_in <"$venv/.root"
    [ "$built_in" = "$root" ] && cmp -s "$root/pyproject.toml" "$venv/.installed${1:+-$1}"
}

find_python() {
    for candidate in python3 python3.11 python3.12 python3.13 python3.14 python; do
        "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo "$candidate" && return
    done
    return 1
}

install_environment() {
    echo "Setting up $venv; this happens once."
    # An environment holds absolute paths, so one that was moved or half made is made again.
    if [ ! -x "$venv/bin/python" ] || [ "$(cat "$venv/.root" 2>/dev/null)" != "$root" ]; then
        create_environment || return
        printf '%s\n' "$root" >"$venv/.root"
    fi
    if command -v uv >/dev/null 2>&1; then
        (cd "$root" && uv pip install --quiet --compile-bytecode --python "$venv/bin/python" --editable ".${1:+[$1]}")
    else
        "$venv/bin/python" -m pip --version >/dev/null 2>&1 || "$venv/bin/python" -m ensurepip >/dev/null
        (cd "$root" && "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --editable ".${1:+[$1]}")
    fi || { echo "The packages could not be installed. Check the network and run this again."; return 1; }
    "$venv/bin/python" -m compileall -q "$root/daemon" || true # quick starts, even where Python may not cache
    cp "$root/pyproject.toml" "$venv/.installed"
    cp "$root/pyproject.toml" "$venv/.installed${1:+-$1}"
}

create_environment() {
    rm -rf "$venv"
    python=$(find_python) || python=
    if command -v uv >/dev/null 2>&1; then
        uv venv --quiet --no-project --python "${python:->=3.11}" "$venv"
    elif [ -z "$python" ]; then
        echo "beckmann-agent needs Python 3.11 or newer. Install it, or uv, and run this again."
        return 1
    else
        "$python" -m venv "$venv" || { echo "On Debian and Ubuntu, install python3-venv and run this again."; return 1; }
    fi
}
