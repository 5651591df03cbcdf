import { defineConfig } from "rolldown";

// Not esbuild, which asks for `vscode` anew in each module: that alone takes over 100 ms.
export default defineConfig({
  input: "src/extension.ts",
  platform: "node",
  external: ["vscode"],
  output: {
    dir: "out",
    cleanDir: true,
    format: "cjs",
    chunkFileNames: "[name].js",
    // The notices are made from these.
    sourcemap: "hidden",
    sourcemapExcludeSources: true,
  },
});
