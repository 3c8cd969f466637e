import { Predicate, type SchemaAST } from "effect"
import { nearest, parseExact, suggest } from "../../../cli.ts"
import type { Fault } from "./fault.ts"

/** A YAML scalar together with its spelling, so that `tenant: 00123` stays "00123" where text is expected. */
export class Leaf {
  readonly value: unknown
  readonly text: string
  constructor(value: unknown, text: string) {
    this.value = value
    this.text = text
  }
}

export type Environment = Readonly<Record<string, string | undefined>>

const variable = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g
// These have no value until a job runs, so they are left for the command's shell.
const runVariable = /^CRONQUEUE_(JOB_ID|JOB_TYPE|ATTEMPT|TENANT|SCHEDULED_FOR|WINDOW_FROM|WINDOW_TO|RESULT)$/

// A payload's 64 levels, below its section, its schedule and its own key.
const deepest = 67

const alternatives = (ast: SchemaAST.AST | undefined): ReadonlyArray<SchemaAST.AST> =>
  ast === undefined ? [] : ast._tag === "Union" ? ast.types.flatMap(alternatives) : [ast]

const isEmpty = (node: unknown) => node === null || (node instanceof Leaf && node.value === null)

/** What the text means where one of `expected` belongs, or undefined where the schema says nothing about it. */
const readAs = (text: string, expected: ReadonlyArray<SchemaAST.AST>): unknown => {
  const word = text.trim().toLowerCase()
  for (const ast of expected) {
    if (ast._tag === "String") return text
    if (ast._tag === "Number" && /^[-+]?\d+(\.\d+)?$/.test(word)) return Number(word)
    if (ast._tag === "Boolean" && /^(true|yes|on|false|no|off)$/.test(word)) return /^(true|yes|on)$/.test(word)
    if (ast._tag === "Literal" && String(ast.literal).toLowerCase() === word) return ast.literal
  }
  return undefined
}

/**
 * Turns a tree of leaves into plain values for `schema`: fills in `${VAR}`, reads each scalar as the type that belongs
 * there, and takes out unknown keys as faults.
 */
export const resolveValues = (tree: unknown, schema: SchemaAST.AST, environment: Environment) => {
  const faults: Array<Fault> = []
  /** The variables that went into a webhook's secret or headers, or into the address of an alert channel. */
  const secretVariables = new Set<string>()

  let tooDeep: Fault["path"] | undefined

  const substitute = (text: string, path: Fault["path"]) =>
    text.replaceAll(variable, (whole, escape: string, name: string, fallback: string | undefined) => {
      if (escape !== "") return whole.slice(1)
      if (runVariable.test(name)) return whole
      if (path[0] === "alerts" && (path[2] === "url" || path[2] === "smtp")) secretVariables.add(name)
      if (path.slice(1, 3).some((key) => key === "secret" || key === "headers")) secretVariables.add(name)
      const value = environment[name] || (fallback ?? environment[name])
      if (value !== undefined) return value
      const remedy = `Set it, give a default with \${${name}:-value}, or write $\${${name}} to keep the text`
      faults.push({ path, message: `The environment variable ${name} is not set. ${remedy}` })
      return whole
    })

  const resolveLeaf = ({ value, text }: Leaf, expected: ReadonlyArray<SchemaAST.AST>, path: Fault["path"]) => {
    const filled = typeof value === "string" ? substitute(value, path) : text
    const typed = readAs(filled, expected)
    if (typed !== undefined) return typed
    // A payload's number keeps every digit.
    if (typeof value === "number" && path[2] === "payload" && /^-?(0|[1-9]\d{0,99})(\.\d{1,100})?$/.test(text)) {
      return parseExact(text)
    }
    if (typeof value === "number" && /^[-+]?(0\d+|\d{16,})$/.test(text) && String(value) !== text) {
      faults.push({ path, message: `As a number, ${text} would become ${value}. Put it in quotes` })
    }
    return typeof value === "string" ? filled : value
  }

  const resolveFields = (node: object, shape: SchemaAST.Objects, path: Fault["path"]) => {
    const known = shape.propertySignatures.map(({ name }) => String(name))
    const fields = new Map<string, unknown>()
    for (const [key, child] of Object.entries(node)) {
      const field = shape.propertySignatures[known.indexOf(key)] ?? shape.indexSignatures[0]
      if (field !== undefined) {
        // `tenant:` with nothing after it is as good as left out, but a handler with nothing under it is a fault.
        if (!isEmpty(child) || known.length === 0) fields.set(key, resolve(child, field.type, [...path, key]))
      } else if (path.length > 0 || !key.startsWith("x-")) {
        faults.push({ path: [...path, key], message: `Unknown key. ${suggest(key, known)}` })
        // Reading it as the key that was meant keeps one slip from being reported again as a missing key.
        const meant = shape.propertySignatures[known.indexOf(nearest(key, known) ?? "")]
        if (meant?.type.context?.isOptional !== true && meant)
          fields.set(String(meant.name), resolve(child, meant.type, path))
      }
    }
    return Object.fromEntries(fields)
  }

  const resolve = (node: unknown, ast: SchemaAST.AST | undefined, path: Fault["path"]): unknown => {
    const expected = alternatives(ast)
    if (node instanceof Leaf) return resolveLeaf(node, expected, path)
    // An alias can contain itself, and would otherwise be followed without end.
    if (path.length > deepest) tooDeep ??= path.slice(0, 3)
    if (tooDeep !== undefined) return null
    if (Array.isArray(node)) {
      const item = expected.find((candidate) => candidate._tag === "Arrays")?.rest[0]
      return node.map((child, index) => resolve(child, item, [...path, index]))
    }
    if (!Predicate.isObject(node)) return node
    const shape = expected.find((candidate) => candidate._tag === "Objects")
    return shape !== undefined
      ? resolveFields(node, shape, path)
      : Object.fromEntries(Object.entries(node).map(([key, child]) => [key, resolve(child, undefined, [...path, key])]))
  }

  const value = isEmpty(tree) ? {} : resolve(tree, schema, [])
  return tooDeep === undefined
    ? { value, faults, secretVariables }
    : { value: {}, faults: [{ path: tooDeep, message: "It is nested more than 64 levels deep" }], secretVariables }
}
