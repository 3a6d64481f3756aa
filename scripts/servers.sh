# Sourced by the test scripts, from the project's root. It exports
# KUBEBUILDER_ASSETS, and installs the servers there if the caller has none.

# conda_install FOLDER PROGRAM PACKAGE... fills .tools/FOLDER unless it has the program.
conda_install() {
  local prefix=$PWD/.tools/$1 program=$2
  shift 2
  if [[ ! -x $prefix/bin/$program ]] && command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@"
  fi
}

if [[ -z ${KUBEBUILDER_ASSETS:-} ]]; then
  export KUBEBUILDER_ASSETS=$PWD/.tools/kube/bin
  conda_install kube kube-apiserver kubernetes-server=1.34.3 kubernetes-client=1.34 'kubernetes-helm=4.*' etcd
fi
for program in kube-apiserver etcd kubectl; do
  if [[ ! -x $KUBEBUILDER_ASSETS/$program ]]; then
    echo "There is no $program. Install micromamba and unset KUBEBUILDER_ASSETS," >&2
    echo "or set it to a folder with kube-apiserver, etcd and kubectl." >&2
    exit 1
  fi
done
