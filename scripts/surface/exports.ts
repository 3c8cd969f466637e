import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { Predicate } from "effect"
import { HttpApiGroup } from "effect/http-api"
import { type Node, SyntaxKind } from "typescript/ast"
import { API, type Symbol, SymbolFlags } from "typescript/sync"
import { root } from "../bundle.ts"
import { entryPoints } from "../entry-points.ts"

/** Services that users can name in a type but never get hold of, so what is in them is not promised. */
const opaque = new Set(["Cronqueue", "Registry", "TestKit", "Mount", "Guard"])

const topLevel = SymbolFlags.Interface | SymbolFlags.TypeAlias | SymbolFlags.Class | SymbolFlags.BlockScopedVariable

const isOurs = (path: string) => path.includes("/node_modules/cronqueue/")

/** A declaration without its comments, and without what only says where its parts are declared. */
const tidy = (text: string) =>
  text
    .replaceAll(/^ *\/\*\*[^]*?\*\/\n/gm, "")
    .replaceAll(/import\("[^"]+"\)\./g, "")
    .replace(/^(export )?(declare )?/, "")
    .replaceAll(/^( {4})+/gm, (spaces) => spaces.slice(spaces.length / 2))
    .replaceAll(/;$/gm, "")

/**
 * Every export as the declaration files in `installed` have it, and then what those mention without its being exported.
 * An export without a doc comment or with `any` in its type is a fault, and so is a declaration that does not compile.
 */
export const describeExports = async (installed: string) => {
  const api = new API({ cwd: root })
  const program = api.createProgram(
    entryPoints.map(({ types }) => join(installed, types)),
    { ...api.parseConfigFile(join(root, "tsconfig.json")).options, skipLibCheck: false },
  )
  const { checker } = program.getProject()
  const lines: Array<string> = []
  const faults: Array<string> = []
  const described = new Set<Symbol>()
  const mentioned = new Set<Symbol>()

  const resolve = (symbol: Symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)
  const nodesOf = (symbol: Symbol) => symbol.declarations.flatMap((handle) => handle.resolve() ?? [])

  const mentionsIn = (node: Node): Array<Symbol> => {
    const found = node.kind === SyntaxKind.Identifier ? checker.getSymbolAtLocation(node) : undefined
    const symbols = found === undefined ? [] : [resolve(found)]
    node.forEachChild((child) => void symbols.push(...mentionsIn(child)))
    return symbols.filter(
      ({ flags, declarations }) => flags & topLevel && declarations.some(({ path }) => isOurs(path)),
    )
  }

  /** The compiler gives what a class extends a declaration of its own, which is put back in its place here. */
  const textOf = (node: Node): string => {
    let text = tidy(node.getText())
    for (const symbol of mentionsIn(node)) {
      if (!symbol.name.endsWith("_base")) mentioned.add(symbol)
      else if (node.kind === SyntaxKind.ClassDeclaration) {
        const base = nodesOf(symbol).map(textOf).join("").slice(`${symbol.name}: `.length)
        const tag = /^new <A extends [^]*readonly _tag: (".*")/.exec(base)?.[1]
        text = text.replace(symbol.name, () => (tag === undefined ? base : `Data.TaggedError(${tag})`))
      }
    }
    return text
  }

  const describe = (symbol: Symbol, name: string) => {
    described.add(symbol)
    const text = nodesOf(symbol).map(textOf).join("\n")
    if (/\bany\b/.test(text)) faults.push(`${name} has "any" in its type.`)
    return text.replaceAll(new RegExp(`^(interface |type |class |)${symbol.name}\\b`, "gm"), `$1${name}`)
  }

  const describeExport = (symbol: Symbol, name: string, value: unknown) => {
    if (HttpApiGroup.isHttpApiGroup(value)) return `${name}: the routes ${value.identifier}.*`
    if (value === undefined && opaque.has(name)) {
      described.add(symbol)
      return `type ${name} // opaque`
    }
    const isValueWithheld = value === undefined && symbol.flags & SymbolFlags.Value
    return `${isValueWithheld ? "// as a type only\n" : ""}${describe(symbol, name)}`
  }

  const describeModule = (module: Symbol, values: object, prefix: string) => {
    for (const exported of checker.getExportsOfModule(module).toSorted((a, b) => (a.name < b.name ? -1 : 1))) {
      const [name, symbol] = [prefix + exported.name, resolve(exported)]
      const value: unknown = Reflect.get(values, exported.name)
      const isNamespace = symbol.flags & SymbolFlags.ValueModule && Predicate.isObject(value)
      const hasComment = isNamespace
        ? nodesOf(exported).some((node) => node.parent.getFullText().includes("/**"))
        : symbol.getDocumentationComment(checker) !== ""
      if (!hasComment) faults.push(`${name} is exported with no doc comment.`)
      if (isNamespace) describeModule(symbol, value, `${name}.`)
      else lines.push(describeExport(symbol, name, value))
    }
  }

  for (const { name, types, source } of entryPoints) {
    lines.push(`\n# ${name}\n`)
    const module = checker.getSymbolAtLocation(program.getSourceFile(join(installed, types))!)!
    describeModule(module, await import(pathToFileURL(source).href), "")
  }
  const others: Array<string> = []
  for (const symbol of mentioned) if (!described.has(symbol)) others.push(describe(symbol, symbol.name))
  for (const file of program.getSourceFileNames().filter(isOurs)) {
    faults.push(...program.getSemanticDiagnostics(file).map(({ text }) => `${file}: ${text}`))
  }
  api.close()
  return { lines: [...lines, "\n# Mentioned above, and not exported\n", ...others.toSorted()], faults }
}
