export { inProcess, nodeHandler, routes, serve, webHandler } from "./server.ts"
