import { existsSync, readdirSync, readFileSync } from "node:fs"
import { isIP } from "node:net"
import { homedir } from "node:os"
import { join } from "node:path"
import { checkServerIdentity, type ConnectionOptions, type PeerCertificate, type SecureVersion } from "node:tls"
import { BadAddress, type Keywords } from "./keywords.ts"

const modes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]

/** A file that the address names has to be there. The usual one in ~/.postgresql is read only if it is. */
const fileOf = (keywords: Keywords, keyword: string, usualName: string) => {
  const named = keywords[keyword]
  const path = named ?? join(homedir(), ".postgresql", usualName)
  if (existsSync(path)) return readFileSync(path)
  if (named === undefined) return undefined
  throw new BadAddress(`the file ${path} does not exist`, `Correct ${keyword}, or PG${keyword.toUpperCase()}.`)
}

const modeOf = ({ sslmode, sslrootcert, sslnegotiation, channel_binding }: Keywords) => {
  const usual = sslrootcert === "system" ? "verify-full" : sslnegotiation === "direct" ? "require" : "prefer"
  // "no-verify" is node-postgres's word for it, which hosts' guides for Node hand out.
  const mode = sslmode === "no-verify" ? "require" : (sslmode ?? usual)
  if (!modes.includes(mode)) throw new BadAddress(`"${mode}" is not an sslmode`, `Use one of ${modes.join(", ")}.`)
  if (sslrootcert === "system" && mode !== "verify-full") {
    throw new BadAddress(`sslmode=${mode} is too weak for sslrootcert=system`, "Use sslmode=verify-full.")
  }
  // Channel binding proves that no one is in the middle. The driver lacks it, and a verified certificate proves the same.
  return channel_binding === "require" && mode !== "verify-full" ? "verify-ca" : mode
}

/** Node never matches an IP address with a certificate's common name. libpq does, if it lists no IP address. */
const checkName = (name: string, certificate: PeerCertificate) =>
  isIP(name) !== 0 && certificate.subject.CN === name && !certificate.subjectaltname?.includes("IP Address:")
    ? undefined
    : checkServerIdentity(name, certificate)

const revocationsOf = (keywords: Keywords) => {
  const folder = keywords["sslcrldir"]
  const inFolder = folder === undefined ? [] : readdirSync(folder).filter((name) => /\.r\d+$/.test(name))
  const lists = [fileOf(keywords, "sslcrl", "root.crl"), ...inFolder.map((name) => readFileSync(join(folder!, name)))]
  return lists.filter((list) => list !== undefined)
}

/** The ways to connect to the host of this name, in the order to try them. `false` is plain text. */
export const tlsChoicesOf = (keywords: Keywords, name: string): ReadonlyArray<ConnectionOptions | false> => {
  const mode = modeOf(keywords)
  if (mode === "disable") return [false]
  const ca = keywords["sslrootcert"] === "system" ? undefined : fileOf(keywords, "sslrootcert", "root.crt")
  const cert = keywords["sslcertmode"] === "disable" ? undefined : fileOf(keywords, "sslcert", "postgresql.crt")
  const crl = revocationsOf(keywords)
  const { sslpassword, sslsni, ssl_min_protocol_version: oldest, ssl_max_protocol_version: newest } = keywords
  // Without a root certificate, Node's public authorities are trusted. Those sign for anyone, so the name has to match.
  const checksName = mode === "verify-full" || ca === undefined
  const tls: ConnectionOptions = {
    rejectUnauthorized: ca !== undefined || mode.startsWith("verify"),
    checkServerIdentity: (_, certificate) => (checksName ? checkName(name, certificate) : undefined),
    servername: sslsni === "0" || isIP(name) !== 0 ? "" : name,
    ...(ca !== undefined && { ca }),
    ...(crl.length > 0 && { crl }),
    ...(cert !== undefined && { cert, key: fileOf(keywords, "sslkey", "postgresql.key"), passphrase: sslpassword }),
    ...(oldest !== undefined && { minVersion: oldest as SecureVersion }),
    ...(newest !== undefined && { maxVersion: newest as SecureVersion }),
  }
  return mode === "allow" ? [false, tls] : mode === "prefer" ? [tls, false] : [tls]
}
