import { createPrivateKey, X509Certificate } from 'node:crypto'
import { invalid } from '../model/errors.js'
import type { ListenOptions } from '../rpc/services.js'
import { checkSecret, type Given, type GivenSettings, required } from './settings.js'
import { readTextFile } from './text-file.js'

async function readPem<T>(
  { origin, value: path }: Given<string>,
  what: string,
  parse: (pem: string) => T,
): Promise<[pem: string, parsed: T]> {
  const pem = await readTextFile(origin, path)
  try {
    return [pem, parse(pem)]
  } catch {
    throw invalid(`${origin} must name ${what} in PEM, and ${path} is not one`)
  }
}

export function readCertificate(file: Given<string>): Promise<[string, X509Certificate]> {
  return readPem(file, 'a certificate', (pem) => new X509Certificate(pem))
}

export async function readTls({ tlsCert, tlsKey }: GivenSettings): Promise<ListenOptions['tls']> {
  if (!tlsCert && !tlsKey) return undefined
  required('tlsCert', tlsCert)
  required('tlsKey', tlsKey)
  const [cert, certificate] = await readCertificate(tlsCert!)
  const [key, privateKey] = await readPem(tlsKey!, 'an unencrypted private key', createPrivateKey)
  if (certificate.checkPrivateKey(privateKey)) return { cert, key }
  throw invalid(`${tlsKey!.origin} is not the key of the certificate that ${tlsCert!.origin} names`)
}

export async function readSecret({
  secret,
  secretFile,
}: GivenSettings): Promise<string | undefined> {
  if (!secretFile) return secret?.value
  const text = await readTextFile(secretFile.origin, secretFile.value)
  return checkSecret(`The secret in ${secretFile.value} (${secretFile.origin})`, text.trim())
}
