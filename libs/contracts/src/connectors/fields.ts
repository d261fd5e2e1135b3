import { z } from 'zod';
import { AnyHttpUrl } from '../http-fields.js';
import { SecretSource } from '../secret-source.js';

/** Where a service is, if not at its usual address. The egress guard lets a connector reach that host. */
export const BaseUrl = AnyHttpUrl;

/** A service that needs nothing but a key. */
export const KeyedConnector = z.strictObject({ apiKey: SecretSource, baseUrl: BaseUrl.optional() });
export type KeyedConnector = z.infer<typeof KeyedConnector>;
