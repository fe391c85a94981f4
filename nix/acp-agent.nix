# The adapters in one of the lockfiles that Tripod itself installs. Use it with `pkgs.callPackage`.
# The default has Claude Code's and pi's; `lockFolder = ./codex-adapter` has Codex's.
{ lib, stdenvNoCC, nodejs_22, cacert, lockFolder ? ./adapters }:
let
  pins = (lib.importJSON (lockFolder + "/package.json")).dependencies;
  locked = (lib.importJSON (lockFolder + "/package-lock.json")).packages;
  name = lib.concatStringsSep "_" (lib.mapAttrsToList (package: version: "${baseNameOf package}-${version}") pins);
  lockHash = builtins.substring 0 12 (builtins.hashFile "sha256" (lockFolder + "/package-lock.json"));

  # The lock has integrity hashes and no URLs, which buildNpmPackage and importNpmLock cannot use.
  modules = stdenvNoCC.mkDerivation {
    # With the lock's hash in its name, a changed lock is never served from an old output.
    name = "${name}-modules-${lockHash}";
    nativeBuildInputs = [ nodejs_22 ];
    NODE_EXTRA_CA_CERTS = "${cacert}/etc/ssl/certs/ca-bundle.crt";
    impureEnvVars = lib.fetchers.proxyImpureEnvVars ++ [ "NPM_CONFIG_REGISTRY" ];
    outputHashMode = "recursive";
    outputHash = lib.fileContents (lockFolder + "/output-hash");
    buildCommand = ''
      export HOME=$TMPDIR
      cp ${lockFolder + "/package.json"} package.json
      cp ${lockFolder + "/package-lock.json"} package-lock.json
      npm ci --omit=optional --ignore-scripts --bin-links=false --audit=false --fund=false
      # npm's own record differs between its versions.
      rm node_modules/.package-lock.json
      find node_modules -type d -empty -delete
      mkdir $out
      mv node_modules $out/
    '';
  };

  # Apart from the modules, since a fixed output may not refer to Node's store path.
  starter = package: program: script: ''
    printf '#!%s\nexec %s %s "$@"\n' ${stdenvNoCC.shell} ${nodejs_22}/bin/node \
      '${guardFor program} ${modules}/node_modules/${package}/${script}' > $out/bin/${program}
    chmod +x $out/bin/${program}
  '';
  guardFor = program: lib.optionalString (program == "pi-acp") "--require ${../legs/pi_lines.cjs}";
  starters = package: _: lib.concatStrings (lib.mapAttrsToList (starter package) locked."node_modules/${package}".bin);
in
stdenvNoCC.mkDerivation {
  inherit name;
  passthru = { inherit modules; };
  buildCommand = ''
    mkdir -p $out/bin
    ${lib.concatStrings (lib.mapAttrsToList starters pins)}
  '';
}
