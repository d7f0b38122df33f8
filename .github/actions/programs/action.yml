name: Programs
description: Puts the programs from the build job on the PATH, with the packages that they need
runs:
  using: composite
  steps:
    - uses: actions/download-artifact@v4
      with:
        name: programs
    - shell: bash
      run: |
        tar -xf programs.tar
        source ci/common.sh
        source ci/packages.sh
        provide lab
        echo "$PWD/build/release/bin" >>"$GITHUB_PATH"
