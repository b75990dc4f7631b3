#!/usr/bin/env bash
# Has a release store its reports, snapshots and built suite for the specs in FOLDER.
#
#   tests/cli/stored/make.sh BINARY FOLDER
#
# It needs x86-64, clang 22 and the right to make namespaces. The release runs in /tmp/project on a
# host named `example`, so that nothing it writes has to be edited afterwards.
set -euo pipefail

if (($# != 2)); then
  echo "usage: $0 BINARY FOLDER" >&2
  exit 2
fi
binary=$(realpath "$1") folder=$(realpath "$2")
mkdir /tmp/project
trap 'rm -rf /tmp/project' EXIT
cp -r "$folder"/{specs,listed.known.toml} /tmp/project
cd /tmp/project
rm -rf specs/snapshots
mkdir tmp
export HIPSCEN_CACHE_DIR=$PWD/cache HIPSCEN_HIPCC=clang++-22 TMPDIR=$PWD/tmp

# release EXIT_CODE ARGUMENT...
release() {
  local code=0
  unshare --map-root-user --uts sh -c 'hostname example && exec "$@"' sh "$binary" "${@:2}" || code=$?
  ((code == $1))
}

release 2 run specs/verdicts --backend=cpu --known=listed.known.toml --json=report.json
release 0 run specs/verdicts/passes.toml --backend=cpu --shard=1/2 --json=shard_1.json
release 137 run specs/killed.toml --backend=cpu --jobs=1 --json=killed.json
release 0 run specs/snapshot.toml --backend=cpu --bless
release 0 build specs/compiled --target=cpu --out=built

rm -rf "$folder"/{built,specs/snapshots}
cp -r --parents report.json shard_1.json killed.json.journal specs/snapshots built "$folder"
