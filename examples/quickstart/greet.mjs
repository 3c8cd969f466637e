// A command handler: the payload comes on standard input, and what it prints is the run's log.
import { writeFileSync } from "node:fs"
import { json } from "node:stream/consumers"

const { name = "world" } = (await json(process.stdin)) ?? {}
console.log(`Hello, ${name}!`)
writeFileSync(process.env.CRONQUEUE_RESULT, JSON.stringify({ summary: `Greeted ${name}` }))
