import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    files: ["src/tool/viewer/*.js"],
    languageOptions: { sourceType: "script", globals: globals.browser },
  },
];
