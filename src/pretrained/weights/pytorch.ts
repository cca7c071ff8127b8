import yauzl from 'yauzl';
import { AcclimateError, messageOf } from '../../errors.js';
import { MAX_HEADER_BYTES, readRange, readStart } from './binary.js';
import { corrupt, cutOff, tooLarge, unsupported } from '../faults.js';
import { readPickle } from './pickle.js';
import { type Extent, locateTensors, StateDictRules } from './state-dict.js';
import type { Tensors } from './tensors.js';

const LEGACY_MAGIC = Number(0x1950a86a20f9469cfc6cn);
/** There is one for each tensor, and a model of 24 layers has 400. */
const MAX_ZIP_MEMBERS = 20_000;
const RESAVE = 'Load it in Python and save it with save_pretrained().';

/** The archive's members, named without the one folder that they all lie in. */
async function listZip(file: string): Promise<Map<string, Extent>> {
  const members = new Map<string, Extent>();
  try {
    const zip = await yauzl.openPromise(file, { autoClose: false });
    try {
      if (zip.entryCount > MAX_ZIP_MEMBERS)
        throw tooLarge(file, `This archive has over ${MAX_ZIP_MEMBERS} members`);
      for await (const entry of zip.eachEntry()) {
        if (entry.compressionMethod !== 0) throw unsupported(file, `This archive is compressed. ${RESAVE}`);
        const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
        members.set(entry.fileName.replace(/^[^/]*\//, ''), {
          offset: fileDataStart,
          length: entry.compressedSize,
        });
      }
    } finally {
      zip.close();
    }
  } catch (error) {
    if (error instanceof AcclimateError) throw error;
    throw corrupt(file, `The archive is cut off or damaged (${messageOf(error)}).`, error);
  }
  return members;
}

/** Since PyTorch 1.6: an uncompressed zip with the pickle in data.pkl and each storage under data/. */
async function readZipped(file: string): Promise<Tensors> {
  const members = await listZip(file);
  const read = async (name: string) => {
    const extent = members.get(name);
    return extent && (await readRange(file, extent.offset, Math.min(extent.length, MAX_HEADER_BYTES))).bytes;
  };
  if ((await read('byteorder'))?.toString() === 'big')
    throw unsupported(file, `This is big-endian. ${RESAVE}`);
  const pickle = await read('data.pkl');
  if (!pickle) throw corrupt(file, 'This archive is not a PyTorch state_dict.');
  const state = readPickle(file, pickle, new StateDictRules(file)).value;
  const extents = new Map([...members].map(([name, extent]) => [name.replace(/^data\//, ''), extent]));
  return locateTensors(file, state, extents);
}

/** Before it: five pickles in a row, then each storage after its element count in 8 bytes. */
async function readLegacy(file: string, start: Buffer, size: number): Promise<Tensors> {
  const rules = new StateDictRules(file);
  let position = 0;
  const next = () => {
    const { value, end } = readPickle(file, start, rules, position);
    position = end;
    return value;
  };
  if (next() !== LEGACY_MAGIC) throw corrupt(file, 'This is not a PyTorch state_dict.');
  // The layout's version and the writer's platform come first. The data is little-endian on all platforms.
  const [, , state, keys] = [next(), next(), next(), next()];
  if (!Array.isArray(keys)) throw corrupt(file, 'The list of storages is missing.');

  const extents = new Map<string, Extent>();
  for (const key of keys as unknown[]) {
    const storage = typeof key === 'string' ? rules.storages.get(key) : undefined;
    if (!storage || extents.has(storage.key)) throw corrupt(file, 'The list of storages is wrong.');
    const { bytes } = await readRange(file, position, 8);
    if (bytes.length < 8) throw cutOff(file);
    const extent = { offset: position + 8, length: Number(bytes.readBigUInt64LE()) * storage.elementBytes };
    position = extent.offset + extent.length;
    if (position > size) throw cutOff(file);
    extents.set(storage.key, extent);
  }
  return locateTensors(file, state, extents);
}

/** Finds the tensors of a file that torch.save wrote, and runs nothing in it. */
export async function readPytorch(file: string): Promise<Tensors> {
  const { bytes, size } = await readStart(file, MAX_HEADER_BYTES);
  return bytes.toString('latin1', 0, 2) === 'PK' ? readZipped(file) : readLegacy(file, bytes, size);
}
