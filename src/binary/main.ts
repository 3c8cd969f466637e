#!/usr/bin/env node
import { binary } from "./binary.ts"
import { runBinary } from "../programs/cli/run.ts"

runBinary(binary)
