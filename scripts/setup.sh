# Sourced by the other scripts, from the project's root: makes .venv if it is missing, installs gpner, and activates it.
# `extras` names the extras to install, as in "[dev]".
[ -x .venv/bin/python ] || "${PYTHON:-python3}" -m venv .venv
export PATH="$PWD/.venv/bin:$PATH"

wanted="$(cat pyproject.toml constraints.txt | cksum) $PWD ${extras:-}"
if ! grep -qsF "$wanted" .venv/installed; then
    echo "Installing gpner${extras:-} into .venv ..." >&2
    python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt --editable ".${extras:-}"
    echo "$wanted" > .venv/installed
fi
