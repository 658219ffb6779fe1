"""A command without the options that stand before its subcommand: `git -C . push` is a `git push`."""

from collections.abc import Iterator, Sequence

_MAX_WAYS = 256
_CONTAINERS = (
    "-c -H -l --context --config --host --log-level --tlscacert --tlscert --tlskey --connection --url"
)
_COMPOSE = "-f -p --file --project-name --project-directory --env-file --profile --progress --ansi --parallel"
# The options that take a value. An option that is in neither table may take one or not, and both are tried.
_VALUED = {
    "git": "-C -c --git-dir --work-tree --namespace --config-env --attr-source --super-prefix",
    "docker podman nerdctl": f"{_CONTAINERS} {_COMPOSE}",
    "docker-compose": _COMPOSE,
    "kubectl oc helm": "-n -s -v --namespace --context --kube-context --kubeconfig --cluster --user --as",
    "npm": "-w -C --workspace --prefix --registry --userconfig --loglevel --cache",
    "pnpm yarn bun": "-C -F --dir --cwd --filter",
    "cargo": "-C -Z --config --color --manifest-path",
    "gh glab": "-R --repo",
    "aws gcloud az": "--profile --region --output --endpoint-url --project --account --subscription",
    "make": "-C -f -I --directory --file",
    "uv pip pip3 poetry": "-C --directory --project --python --cache-dir --config-file --proxy --log",
    "systemctl": "-H -M -t -p --host --machine --type --property",
}
_FLAGS = {
    "git": "-p -P --paginate --no-pager --bare --no-optional-locks --no-replace-objects --literal-pathspecs "
    "--no-advice --no-lazy-fetch",
    "docker podman nerdctl": "-D --debug --tls --tlsverify",
    "npm pnpm yarn bun": "-s -g -r -y --silent --global --recursive --yes",
    "cargo uv pip pip3 poetry make": "-q -v -s --quiet --verbose --offline --locked --frozen",
    "systemctl": "-q --user --system --no-pager --now",
}
_TAKES_VALUE = {
    (name, option): table is _VALUED
    for table in (_VALUED, _FLAGS)
    for names, options in table.items()
    for name in names.split()
    for option in options.split()
}


def after_subcommands(words: Sequence[str], verbs: Sequence[str]) -> Iterator[int]:
    """Each place at which the last of `verbs` may stand, if only options stand before and between them."""
    places = {0}
    for count, verb in enumerate(verbs, 1):
        found = {place for before in places for place in _operands(words, before + 1)}
        places = {place for place in found if words[place] == verb or (not verb and count == len(verbs))}
    yield from sorted(places)


def _operands(words: Sequence[str], start: int) -> Iterator[int]:
    """Each place at which the next operand may stand."""
    waiting = {start}
    for place in range(start, min(len(words), start + _MAX_WAYS)):
        if place not in waiting:
            continue
        word = words[place]
        if not word.startswith(("-", "+")):  # `cargo +nightly`
            yield place
            if word.startswith("$"):  # `git $OPTIONS push`
                waiting.add(place + 1)
            continue
        takes_value = _TAKES_VALUE.get(
            (words[0], word), None if "=" not in word and word[0] == "-" else False
        )
        waiting |= {place + 1, place + 2} if takes_value is None else {place + 1 + takes_value}
