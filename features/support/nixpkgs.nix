# Stands in for nixpkgs with the host's own programs, and has only what nix/ uses. It needs `sandbox = false`.
{ node, certificates }:
let
  inherit (builtins) attrNames concatStringsSep;
  folder = path: { outPath = path; };
  make = given:
    derivation (removeAttrs given [ "passthru" ] // {
      system = builtins.currentSystem;
      builder = "/bin/bash";
      args = [ "-ec" ''eval "$buildCommand"'' ];
      PATH = concatStringsSep ":" (map (input: "${input}/bin") (given.nativeBuildInputs or [ ]) ++ [ "/usr/bin" "/bin" ]);
    }) // given.passthru or { };
  pkgs = {
    lib = {
      inherit concatStringsSep;
      concatStrings = concatStringsSep "";
      fetchers.proxyImpureEnvVars = [ "http_proxy" "https_proxy" "no_proxy" ];
      fileContents = file: builtins.replaceStrings [ "\n" ] [ "" ] (builtins.readFile file);
      importJSON = file: builtins.fromJSON (builtins.readFile file);
      mapAttrsToList = make: set: map (name: make name set.${name}) (attrNames set);
      optional = wanted: item: if wanted then [ item ] else [ ];
      optionalString = wanted: text: if wanted then text else "";
    };
    stdenv.isLinux = true;
    stdenvNoCC = { mkDerivation = make; shell = "/bin/sh"; };
    mkShell = given: make (given // { name = "shell"; nativeBuildInputs = given.packages; });
    callPackage = file: given: import file (builtins.intersectAttrs (builtins.functionArgs (import file)) pkgs // given);
    nodejs_22 = folder node;
    cacert = folder certificates;
  } // builtins.listToAttrs (map (name: { inherit name; value = folder "/usr"; }) [ "python3" "gnumake" "git" "jujutsu" "openssh" "chromium" ]);
in
pkgs
