import { readFileSync, readdirSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

// The viewer's scripts share one scope, so each may use the outermost names of the others.
const folder = "src/tool/viewer";
const scripts = readdirSync(folder)
  .filter((name) => name.endsWith(".js"))
  .map((name) => ({ file: `${folder}/${name}`, text: readFileSync(`${folder}/${name}`, "utf8") }));

const declaredIn = ({ text }) =>
  [...text.matchAll(/^(?:const|let|class|(?:async )?function\*?) (\[[^\]]*\]|\w+)/gm)].flatMap(
    ([, names]) => names.match(/\w+/g),
  );

function configOf(script) {
  const others = scripts.filter((other) => other !== script);
  const theirs = Object.fromEntries(others.flatMap(declaredIn).map((name) => [name, "readonly"]));
  const words = new Set(others.flatMap(({ text }) => text.match(/\w+/g)));
  const shared = declaredIn(script).filter((name) => words.has(name));
  return {
    files: [script.file],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, ...theirs } },
    rules: { "no-unused-vars": ["error", { varsIgnorePattern: `^(${shared.join("|")})$` }] },
  };
}

export default [js.configs.recommended, ...scripts.map(configOf)];
