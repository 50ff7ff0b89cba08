#!/usr/bin/env node
// Writes the TypeScript and Python types of a scenario from its JSON Schema.
//
//   acp-conformance schema scenario | packaging/generate-types.mjs [--check]

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/**
 * @typedef {object} Schema The keywords that the scenario's schema uses.
 * @property {string | string[]} [type]
 * @property {string} [$ref]
 * @property {string} [description]
 * @property {unknown} [const]
 * @property {unknown[]} [enum]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [allOf]
 * @property {Schema} [not]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | boolean} [additionalProperties]
 * @property {string[]} [required]
 * @property {Record<string, Schema>} [definitions]
 *
 * @typedef {{ name: string, type: Type, isRequired: boolean, description?: string }} Field
 * @typedef {{ kind: "name" | "scalar", name: string } | { kind: "literal", value: unknown }
 *   | { kind: "list" | "map", of: Type } | { kind: "union", of: Type[] } | { kind: "record", fields: Field[] }} Type
 */

/** @type {Schema} */
const root = JSON.parse(readFileSync(0, "utf8"));
const definitions = { Scenario: root, ...root.definitions };
/** `Located` only adds a line number, which no file has. */
const isWrapper = (/** @type {string} */ name) => /^Located\d*$/.test(name);
const scalar = (/** @type {string} */ name) => /** @type {Type} */ ({ kind: "scalar", name });

/** @type {(members: Type[]) => Type} */
function union(members) {
  const flat = members.flatMap((member) => (member.kind === "union" ? member.of : [member]));
  const distinct = [...new Map(flat.map((member) => [JSON.stringify(member), member])).values()];
  return distinct.length === 1 ? distinct[0] : { kind: "union", of: distinct };
}

/**
 * @param {Schema} schema
 * @param {Schema} owner The schema that has the `properties`: a short spelling has them beside its `anyOf`.
 * @returns {Type}
 */
function typeOf(schema, owner = schema) {
  if (schema.$ref) {
    const name = schema.$ref.replace("#/definitions/", "");
    return isWrapper(name) ? typeOf(root.definitions?.[name] ?? {}) : { kind: "name", name };
  }
  if (schema.allOf) {
    const type = typeOf(schema.allOf[0]);
    // A bare value is anything but an object, so that a misspelt key in the long spelling is still an error.
    const isAnyBareValue = schema.allOf[1]?.not && type.kind === "scalar" && type.name === "any";
    const list = /** @type {Type} */ ({ kind: "list", of: type });
    return isAnyBareValue ? union([...["string", "number", "boolean"].map(scalar), list]) : type;
  }
  const alternatives = schema.anyOf ?? schema.oneOf;
  if (alternatives) return union(alternatives.map((one) => typeOf(one, schema.properties ? schema : one)));
  if (schema.const !== undefined) return { kind: "literal", value: schema.const };
  // With a `type`, an `enum` lists the rules. Their ids are left to the agent, so that a new rule changes no type.
  if (schema.enum && !Array.isArray(schema.type))
    return union(schema.enum.map((value) => ({ kind: "literal", value })));
  return union(
    [schema.type ?? "any"].flat().map((name) => {
      if (name === "array") return { kind: "list", of: typeOf(schema.items ?? {}) };
      return name === "object" ? objectType(owner) : scalar(name);
    }),
  );
}

/** @type {(schema: Schema) => Type} */
function objectType({ properties, required = [], additionalProperties, description }) {
  if (!properties)
    return { kind: "map", of: typeOf(typeof additionalProperties === "object" ? additionalProperties : {}) };
  const entries = Object.entries(properties);
  const fields = entries.map(([name, field]) => ({
    name,
    type: typeOf(field),
    isRequired: required.includes(name),
    description: field.description ?? (entries.length === 1 ? description : undefined),
  }));
  return { kind: "record", fields };
}

const named = Object.entries(definitions).filter(([name]) => !isWrapper(name));
const HEADER = "Generated from the scenario's JSON Schema by packaging/generate-types.mjs. Do not edit.";

/** @type {(text: string | undefined, indent: string) => string} */
const comment = (text, indent) =>
  text ? `${indent}/** ${text.split("\n\n")[0].replaceAll("\n", " ").replaceAll("*/", "* /")} */\n` : "";

/** @type {(type: Type) => string} */
function typescript(type) {
  switch (type.kind) {
    case "name":
      return type.name;
    case "scalar":
      return { integer: "number", any: "unknown" }[type.name] ?? type.name;
    case "literal":
      return JSON.stringify(type.value);
    case "list":
      return `ReadonlyArray<${typescript(type.of)}>`;
    case "map":
      return `{ [key: string]: ${typescript(type.of)} }`;
    case "union":
      return type.of.map(typescript).join(" | ");
    case "record": {
      const line = (/** @type {Field} */ field) =>
        `${comment(field.description, "  ")}  ${field.name}${field.isRequired ? "" : "?"}: ${typescript(field.type)};\n`;
      return `{\n${type.fields.map(line).join("")}}`;
    }
  }
}

/** @type {Map<string, string>} Python needs a name for each record. */
const records = new Map();

/** @type {(type: Type, owner: string) => string} */
function python(type, owner) {
  switch (type.kind) {
    case "name":
      return type.name;
    case "scalar":
      return { string: "str", integer: "int", number: "float", boolean: "bool", null: "None" }[type.name] ?? "object";
    case "literal":
      return `Literal[${JSON.stringify(type.value)}]`;
    case "list":
      return `Sequence[${python(type.of, owner)}]`;
    case "map":
      return `Mapping[str, ${python(type.of, owner)}]`;
    case "union":
      return type.of.map((member) => python(member, owner)).join(" | ");
    case "record": {
      const name = `_${owner}_${type.fields.length === 1 ? type.fields[0].name : "fields"}`;
      const entry = (/** @type {Field} */ { name: key, type: own, isRequired }) =>
        `    "${key}": ${isRequired ? python(own, owner) : `NotRequired[${python(own, owner)}]`},\n`;
      const text = `${name} = TypedDict("${name}", {\n${type.fields.map(entry).join("")}})\n`;
      if ((records.get(name) ?? text) !== text) throw new Error(`two records would be named ${name}`);
      records.set(name, text);
      return name;
    }
  }
}

const aliases = named.map(([name, schema]) => `${name}: TypeAlias = ${python(typeOf(schema), name)}\n`);
const files = {
  "npm/scenario.d.ts": [
    `// ${HEADER}\n`,
    ...named.map(
      ([name, schema]) => `${comment(schema.description, "")}export type ${name} = ${typescript(typeOf(schema))};\n`,
    ),
  ],
  "python/acp_conformance/scenario.pyi": [
    `# ${HEADER}\n`,
    "from collections.abc import Mapping, Sequence\nfrom typing import Literal, TypedDict\n",
    "from typing_extensions import NotRequired, TypeAlias\n",
    ...records.values(),
    aliases.join(""),
  ],
};
for (const [name, parts] of Object.entries(files)) {
  const [path, text] = [join(import.meta.dirname, name), parts.join("\n")];
  if (!process.argv.includes("--check")) {
    writeFileSync(path, text);
  } else if (readFileSync(path, "utf8") !== text) {
    console.error(`${name} is out of date. Run: acp-conformance schema scenario | packaging/generate-types.mjs`);
    process.exitCode = 1;
  }
}
