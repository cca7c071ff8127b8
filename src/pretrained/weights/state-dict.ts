import { corrupt, unsupported } from '../faults.js';
import { PickledName, type PickleRules } from './pickle.js';
import { MAX_AXES, type Tensors } from './tensors.js';

const STORAGE_TYPES = new Map<string, [dtype: string, bytes: number]>([
  ['torch.DoubleStorage', ['f64', 8]],
  ['torch.FloatStorage', ['f32', 4]],
  ['torch.HalfStorage', ['f16', 2]],
  ['torch.BFloat16Storage', ['bf16', 2]],
  ['torch.LongStorage', ['i64', 8]],
  ['torch.IntStorage', ['i32', 4]],
  ['torch.ShortStorage', ['i16', 2]],
  ['torch.CharStorage', ['i8', 1]],
  ['torch.ByteStorage', ['u8', 1]],
  ['torch.BoolStorage', ['bool', 1]],
]);

class Storage {
  constructor(
    readonly key: string,
    readonly dtype: string,
    readonly elementBytes: number,
  ) {}
}

class View {
  constructor(
    readonly storage: Storage,
    /** In elements. */
    readonly start: number,
    readonly shape: number[],
    readonly strides: number[],
  ) {}
}

/** Where a storage lies in the file, in bytes. */
export interface Extent {
  offset: number;
  length: number;
}

const isCount = (value: unknown): value is number => Number.isSafeInteger(value) && Number(value) >= 0;
const areCounts = (value: unknown): value is number[] =>
  Array.isArray(value) && value.length <= MAX_AXES && value.every(isCount);

/** All that a pickled state_dict may refer to: ordered dicts, tensors, parameters and storages. */
export class StateDictRules implements PickleRules {
  readonly storages = new Map<string, Storage>();

  constructor(private readonly file: string) {}

  call(name: string, args: unknown[]): unknown {
    switch (name) {
      case 'collections.OrderedDict':
        return new Map();
      case 'torch._utils._rebuild_tensor':
      case 'torch._utils._rebuild_tensor_v2':
        return this.view(args);
      case 'torch._utils._rebuild_parameter':
      case 'torch._utils._rebuild_parameter_with_state':
        return args[0];
      default:
        throw this.foreign(name);
    }
  }

  persistent(id: unknown): Storage {
    const [tag, type, key, , , slice] = Array.isArray(id) ? (id as unknown[]) : [];
    if (tag === 'module') throw this.foreign('a whole module');
    if (tag !== 'storage' || !(type instanceof PickledName) || typeof key !== 'string' || slice) {
      throw corrupt(this.file, 'A storage is described wrongly.');
    }
    const known = STORAGE_TYPES.get(type.name);
    if (!known) throw this.foreign(type.name);
    const storage = new Storage(key, ...known);
    this.storages.set(key, storage);
    return storage;
  }

  private view([storage, start, shape, strides]: unknown[]): View {
    const valid = storage instanceof Storage && isCount(start) && areCounts(shape) && areCounts(strides);
    if (!valid || shape.length !== strides.length) throw corrupt(this.file, 'A tensor is described wrongly.');
    return new View(storage, start, [...shape], [...strides]);
  }

  private foreign(name: string): Error {
    return unsupported(
      this.file,
      `This holds more than plain tensors (${JSON.stringify(name.slice(0, 80))}), and code in a model is never run. ` +
        'If you trust it, load it in Python and save it unquantised with save_pretrained().',
    );
  }
}

export function locateTensors(file: string, state: unknown, extents: Map<string, Extent>): Tensors {
  if (!(state instanceof Map)) throw corrupt(file, 'This is not a PyTorch state_dict.');
  const byName: Tensors['byName'] = new Map();
  for (const [name, view] of state as Map<unknown, unknown>) {
    if (typeof name !== 'string' || !(view instanceof View)) continue;
    const { storage, start, shape, strides } = view;
    const extent = extents.get(storage.key);
    const last = shape.reduce((sum, length, axis) => sum + (length - 1) * strides[axis], start);
    if (!extent || (!shape.includes(0) && (last + 1) * storage.elementBytes > extent.length)) {
      throw corrupt(file, `The data of ${name} is missing or too short.`);
    }
    const offset = extent.offset + start * storage.elementBytes;
    byName.set(name, { file, offset, dtype: storage.dtype, shape, strides });
  }
  return { file, byName };
}
