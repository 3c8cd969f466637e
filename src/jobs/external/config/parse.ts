import { Result, Schema, SchemaIssue } from "effect"
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument, visit } from "yaml"
import { type Fault, InvalidConfig } from "./fault.ts"
import { ruleFaults } from "./rules.ts"
import { ConfigFile } from "./schema.ts"
import { type Environment, Leaf, resolveValues } from "./values.ts"

/** A checked cronqueue.yaml. */
export interface ParsedConfig {
  readonly config: ConfigFile
  /** The environment variables that hold its webhooks' secrets, which commands must not inherit. */
  readonly secretVariables: ReadonlySet<string>
}

/** Where the last key of `path` that the file really has begins. */
const offsetOf = (document: Document, path: Fault["path"]): number => {
  let node: unknown = document.contents
  let offset = 0
  for (const key of path) {
    if (isAlias(node)) node = node.resolve(document)
    const pair = isMap(node) ? node.items.find((item) => isScalar(item.key) && item.key.source === key) : undefined
    node = isSeq(node) ? node.items[Number(key)] : pair?.value
    const place = pair?.key ?? node
    if (isNode(place)) offset = place.range?.[0] ?? offset
  }
  return offset
}

const formatIssues = SchemaIssue.makeFormatterStandardSchemaV1({
  leafHook: (issue) => {
    if (issue._tag === "MissingKey") return "It is required"
    if (issue._tag === "InvalidType" && issue.ast._tag === "Objects")
      return "Expected keys with values, indented below it"
    return SchemaIssue.defaultLeafHook(issue)
  },
})

const syntaxHints: Readonly<Record<string, string>> = {
  MULTIPLE_DOCS: "The file must hold one YAML document; remove the --- line",
  RESOURCE_EXHAUSTION: "It is nested too deeply. A payload may have 64 levels",
  TAB_AS_INDENT: "Indent with spaces: YAML allows no tabs there",
}

/** Slips that the parser reports as something else, known by the look of their line. */
const lineHints: ReadonlyArray<readonly [RegExp, string]> = [
  [/:\s+\*[\s/]/, 'A value that starts with * needs quotes, as in cron: "*/5 * * * *"'],
  [/^ *\u00a0|:\u00a0/, "This line has a no-break space, as text from a web page can. Type a plain space"],
  [/^```/, "Take out the ``` lines, which are Markdown"],
]

// The parser needs about half a kilobyte for each token, and time for each level. A schedule has about 20 tokens.
const mostTokens = 400_000
const deepest = 128
/** Finding a fault's line takes time, and only the first ten are shown. */
const mostPlaced = 200

/** The limit that the text is past, if any. The lexer alone needs no memory. */
const sizeProblem = (text: string) => {
  let [tokens, depth] = [0, 0]
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") depth++
    else if (token === "]" || token === "}") depth--
    if (depth > deepest) return `It is nested more than ${deepest} levels deep`
    // The lexer marks each plain value with a control character of its own.
    if (token !== "\x1f" && ++tokens > mostTokens) {
      return `It has more than ${mostTokens.toLocaleString("en")} YAML tokens. List that many schedules in a source`
    }
  }
  return undefined
}

/** The parser's own check compares each key with every other. */
const firstRepeatedKey = (document: Document) => {
  let offset: number | undefined
  visit(document, {
    Map: (_, { items }) => {
      const seen = new Set<unknown>()
      for (const { key } of items) {
        if (!isScalar(key)) continue
        if (seen.has(key.value)) offset = Math.min(offset ?? Infinity, key.range?.[0] ?? 0)
        seen.add(key.value)
      }
    },
  })
  return offset
}

/** Checks the text of a cronqueue.yaml, and names every fault with its line and column. */
export const parseConfig = (
  content: string,
  fileName: string,
  environment: Environment,
): Result.Result<ParsedConfig, InvalidConfig> => {
  const text = content.replaceAll(/\r\n?/g, "\n")
  const tooLarge = sizeProblem(text)
  if (tooLarge !== undefined) return Result.fail(new InvalidConfig({ faults: [`${fileName}: ${tooLarge}.`] }))
  const lineCounter = new LineCounter()
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false, uniqueKeys: false })
  const at = (offset: number, message: string) => {
    const { line, col } = lineCounter.linePos(offset)
    return `${fileName}:${line || 1}:${col || 1}: ${message.replace(/(?<![.?)])$/, ".")}`
  }
  const refuse = (offset: number, message: string) => Result.fail(new InvalidConfig({ faults: [at(offset, message)] }))

  // Later syntax errors mostly follow from the first.
  const [broken] = [...document.errors, ...document.warnings]
  if (broken !== undefined) {
    const line = text.split("\n")[lineCounter.linePos(broken.pos[0]).line - 1] ?? ""
    const hint = lineHints.find(([look]) => look.test(line))?.[1] ?? syntaxHints[broken.code]
    return refuse(broken.pos[0], hint ?? `Not valid YAML. ${broken.message.replace(/: .*/s, "")}`)
  }

  const repeated = Result.getOrUndefined(Result.try(() => firstRepeatedKey(document)))
  if (repeated !== undefined) return refuse(repeated, "This key appears twice")

  const tree = Result.try(() => {
    visit(document, {
      Scalar: (position, node) => {
        const spelling = node.source ?? String(node.value)
        if (position !== "key") node.value = new Leaf(node.value, spelling)
        else if (typeof node.value !== "symbol") node.value = spelling
      },
    })
    return document.toJS() as unknown
  })
  if (Result.isFailure(tree)) return refuse(0, `Not valid YAML. ${(tree.failure as Error).message}`)

  const { value, faults, secretVariables } = resolveValues(tree.success, ConfigFile.ast, environment)
  const decoded = Schema.decodeUnknownResult(ConfigFile)(value, { errors: "all" })
  if (Result.isFailure(decoded)) {
    for (const { path = [], message } of formatIssues(decoded.failure.issue).issues) {
      faults.push({ path: path.map((key) => (typeof key === "object" ? key.key : key)), message })
    }
  } else if (faults.length === 0) {
    for (const fault of ruleFaults(decoded.success)) faults.push(fault)
    if (faults.length === 0) return Result.succeed({ config: decoded.success, secretVariables })
  }
  const seen = new Set<string>()
  const placed = faults
    .filter(({ path }) => !seen.has(path.join()) && seen.add(path.join()))
    .map(({ path, message }, index) => ({
      offset: index < mostPlaced ? offsetOf(document, path) : text.length,
      message: path.length === 0 ? message : `${path.join(".")}: ${message}`,
    }))
    .toSorted((a, b) => a.offset - b.offset)
  return Result.fail(new InvalidConfig({ faults: placed.map(({ offset, message }) => at(offset, message)) }))
}
