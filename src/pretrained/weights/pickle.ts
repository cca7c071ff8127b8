import { corrupt, cutOff } from '../faults.js';

/** A class or function that a pickle names. It stays a name: nothing is imported or run. */
export class PickledName {
  constructor(readonly name: string) {}
}

/** Gives meaning to what a pickle can't express as plain data. */
export interface PickleRules {
  call(name: string, args: unknown[]): unknown;
  persistent(id: unknown): unknown;
}

/** Reads a pickle of protocol 2 to 5 from `position`. Tuples and lists become arrays, and dicts become maps. */
export function readPickle(
  file: string,
  bytes: Buffer,
  rules: PickleRules,
  position = 0,
): { value: unknown; end: number } {
  let stack: unknown[] = [];
  const outerStacks: unknown[][] = [];
  const memo = new Map<number, unknown>();

  function malformed(): never {
    throw corrupt(file, `This is not a PyTorch state_dict (at byte ${position} of its pickle).`);
  }

  function take(length: number): Buffer {
    if (length < 0 || position + length > bytes.length) throw cutOff(file);
    return bytes.subarray(position, (position += length));
  }
  const unsigned = (length: number) => take(length).readUIntLE(0, length);
  const text = (lengthBytes: number) => take(unsigned(lengthBytes)).toString();
  function line(): string {
    const own = take(bytes.indexOf('\n', position) - position).toString();
    position++;
    return own;
  }
  function long(digits: Buffer): number {
    const magnitude = digits.reduceRight((sum, digit) => sum * 256n + BigInt(digit), 0n);
    return Number(BigInt.asIntN(8 * digits.length, magnitude));
  }

  const top = () => (stack.length > 0 ? stack.at(-1) : malformed());
  const pop = (count: number) => (stack.length >= count ? stack.splice(-count) : malformed());
  const recall = (key: number) => (memo.has(key) ? memo.get(key) : malformed());
  function popToMark(): unknown[] {
    const items = stack;
    stack = outerStacks.pop() ?? malformed();
    return items;
  }
  function append(items: unknown[], list = top()): void {
    if (!Array.isArray(list)) malformed();
    for (const item of items) list.push(item);
  }
  function setItems(items: unknown[], dict = top()): void {
    if (!(dict instanceof Map) || items.length % 2 !== 0) malformed();
    for (let index = 0; index < items.length; index += 2) dict.set(items[index], items[index + 1]);
  }
  const named = ([module, name]: unknown[]) =>
    typeof module === 'string' && typeof name === 'string'
      ? new PickledName(`${module}.${name}`)
      : malformed();
  const call = ([callee, args]: unknown[]) =>
    callee instanceof PickledName && Array.isArray(args) ? rules.call(callee.name, args) : malformed();

  type Opcodes = Partial<Record<string, () => unknown>>;
  const bookkeeping: Opcodes = {
    '\x80': () => take(1), // PROTO
    '\x95': () => take(8), // FRAME
    '(': () => outerStacks.push(stack.splice(0)), // MARK
    q: () => memo.set(unsigned(1), top()), // BINPUT
    r: () => memo.set(unsigned(4), top()), // LONG_BINPUT
    '\x94': () => memo.set(memo.size, top()), // MEMOIZE
    a: () => append(pop(1)), // APPEND
    e: () => append(popToMark()), // APPENDS
    s: () => setItems(pop(2)), // SETITEM
    u: () => setItems(popToMark()), // SETITEMS
    b: () => pop(1), // BUILD: a state_dict's attributes, such as _metadata, say nothing about its tensors.
  };
  const values: Opcodes = {
    N: () => null, // NONE
    '\x88': () => true, // NEWTRUE
    '\x89': () => false, // NEWFALSE
    K: () => unsigned(1), // BININT1
    M: () => unsigned(2), // BININT2
    J: () => take(4).readInt32LE(), // BININT
    '\x8a': () => long(take(unsigned(1))), // LONG1
    G: () => take(8).readDoubleBE(), // BINFLOAT
    X: () => text(4), // BINUNICODE
    T: () => text(4), // BINSTRING
    '\x8c': () => text(1), // SHORT_BINUNICODE
    U: () => text(1), // SHORT_BINSTRING
    ']': () => [], // EMPTY_LIST
    ')': () => [], // EMPTY_TUPLE
    '\x85': () => pop(1), // TUPLE1
    '\x86': () => pop(2), // TUPLE2
    '\x87': () => pop(3), // TUPLE3
    t: popToMark, // TUPLE
    '}': () => new Map(), // EMPTY_DICT
    h: () => recall(unsigned(1)), // BINGET
    j: () => recall(unsigned(4)), // LONG_BINGET
    c: () => named([line(), line()]), // GLOBAL
    '\x93': () => named(pop(2)), // STACK_GLOBAL
    R: () => call(pop(2)), // REDUCE
    '\x81': () => call(pop(2)), // NEWOBJ
    Q: () => rules.persistent(pop(1)[0]), // BINPERSID
  };

  for (;;) {
    const opcode = String.fromCharCode(unsigned(1));
    if (opcode === '.') return { value: top(), end: position };
    if (bookkeeping[opcode]) bookkeeping[opcode]();
    else {
      // Not inlined: making a value may replace the stack.
      const value = (values[opcode] ?? malformed)();
      stack.push(value);
    }
  }
}
