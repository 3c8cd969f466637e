declare module "pgpass/lib/helper.js" {
  const helper: {
    getPassword(
      login: { host: string; port: number; database: string; user: string },
      file: NodeJS.ReadableStream,
      done: (password: string | undefined) => void,
    ): void
  }
  export default helper
}
