# nix-shell nix/shell.nix
{ pkgs ? import <nixpkgs> { } }:
let
  adapters = pkgs.callPackage ./acp-agent.nix { };
  codexAdapter = pkgs.callPackage ./acp-agent.nix { lockFolder = ./codex-adapter; };
in
pkgs.mkShell {
  packages = with pkgs; [ python3 gnumake git jujutsu openssh nodejs_22 ] ++ lib.optional stdenv.isLinux chromium;
  TRIPOD_ADAPTER_CLAUDE = "${adapters}/bin/claude-agent-acp";
  TRIPOD_ADAPTER_PI = "${adapters}/bin/pi-acp";
  TRIPOD_ADAPTER_CODEX = "${codexAdapter}/bin/codex-acp";
}
