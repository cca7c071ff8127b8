// The commands of this folder. A checkout builds them into an addon of their own, which no package has.
import { createRequire } from 'node:module';

const addon = createRequire(import.meta.url)('../../out/native/Release/probes.node');
let tickets = 0;

/** @type {(name: string, given: object, job?: import('../../dist/engine/commands.js').CommandSettings) => Promise<any>} */
export const probe = (name, given, job = {}) => addon[name](given, { ...job, ticket: tickets++ });
