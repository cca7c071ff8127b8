// Links the addon into the process, and holds it there until the thread that asked has it too.
import { createRequire } from 'node:module';
import { parentPort, workerData } from 'node:worker_threads';

createRequire(import.meta.url)(workerData as string);
parentPort?.on('message', () => undefined);
parentPort?.postMessage('linked');
