// Prints what the browser SDK exports, as TypeScript sees it: each export, and
// the members of every class or object type that an export leads to.
import { readFileSync } from "node:fs";
import ts from "typescript";

const root = "clients/js/src/";
const entries = Object.values(JSON.parse(readFileSync(root + "../package.json")).exports).map((entry) => entry.default.replace("./src/", ""));
const { options } = ts.parseJsonConfigFileContent(ts.readConfigFile("tsconfig.json", ts.sys.readFile).config, ts.sys, ".");
const program = ts.createProgram(entries.map((entry) => root + entry), options);
const checker = program.getTypeChecker();
const listed = new Set();

const ours = (symbol) => symbol?.declarations?.some((node) => node.getSourceFile().fileName.includes(root));
const hidden = (symbol) =>
  symbol.name.startsWith("#") || symbol.name.startsWith("__") || symbol.name === "prototype" ||
  symbol.declarations.some((node) => ts.getJSDocTags(node).some((tag) => ["internal", "private"].includes(tag.tagName.text)));
const text = (type) => checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation);

function follow(type) {
  if (listed.has(type)) return;
  listed.add(type);
  const named = type.aliasSymbol ?? (type.isClass() ? type.symbol : undefined);
  if (ours(named) && !type.isUnion()) members(named.name, type);
  const signatures = [...type.getCallSignatures(), ...type.getConstructSignatures()];
  for (const next of [
    ...(type.isUnionOrIntersection() ? type.types : []),
    ...(type.objectFlags & ts.ObjectFlags.Reference ? checker.getTypeArguments(type) : []),
    ...signatures.flatMap((signature) => [signature.getReturnType(), ...signature.parameters.map((p) => checker.getTypeOfSymbol(p))]),
  ]) {
    if (!next.isTypeParameter()) follow(next);
  }
}

function members(owner, type) {
  for (const member of type.getProperties().filter((member) => ours(member) && !hidden(member))) {
    const of = checker.getTypeOfSymbol(member);
    console.log(`${owner}.${member.name}${member.flags & ts.SymbolFlags.Optional ? "?" : ""}: ${text(of)}`);
    follow(of);
  }
}

for (const entry of entries) {
  for (let symbol of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(root + entry)))) {
    const name = symbol.name;
    if (symbol.flags & ts.SymbolFlags.Alias) symbol = checker.getAliasedSymbol(symbol);
    if (hidden(symbol)) continue;
    const value = symbol.flags & ts.SymbolFlags.Value ? checker.getTypeOfSymbol(symbol) : undefined;
    console.log(`${entry} exports ${name}${value && !(symbol.flags & ts.SymbolFlags.Class) ? ": " + text(value) : ""}`);
    if (symbol.flags & ts.SymbolFlags.Class) members(`static ${name}`, value);
    follow(symbol.flags & ts.SymbolFlags.Type ? checker.getDeclaredTypeOfSymbol(symbol) : value);
  }
}
