import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: [".tools/", "dist/", "clients/js/types/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Players' text must stay text: build nodes and set textContent.",
        })),
      ],
    },
  },
  { files: ["**/*.test.js", "**/test/**", "eslint.config.js"], languageOptions: { globals: globals.node } },
];
