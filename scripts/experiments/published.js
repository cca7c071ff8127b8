// The papers' figures, in points: Kurniawan et al. 2021 (PTST) and Wang et al. 2021 (BLCUFIGHT).

export const PTST = {
  source: '77.5 / 76.8 / 77.1',
  /** Table 2: P / R / F1, then the median number of paths in a chart and the share of gold paths inside. */
  temperatures: new Map([
    [1, ['76.5 / 77.5 / 77.0', '', '54.1']],
    [1.5, ['77.5 / 77.4 / 77.4', '', '56.9']],
    [2, ['79.1 / 76.1 / 77.6', '', '64.0']],
    [2.5, ['81.2 / 74.7 / 77.8', '9.2e13', '79.7']],
    [3, ['96.3 / 15.7 / 26.7', '2.2e17', '86.9']],
  ]),
  /** Table 3. */
  freezing: {
    nothing: '81.2 / 74.7 / 77.8',
    embeddings: '81.0 / 74.7 / 77.7',
    'and 6 layers': '80.3 / 76.2 / 78.2',
    'and 12 layers': '77.7 / 76.7 / 77.2',
  },
  /** On the test set, of which Figure 3 is the confusion matrix. */
  test: '90.1 / 71.3 / 79.6',
};

/** @type {Record<'table2' | 'table3' | 'table4' | 'table5' | 'table6', Record<string, string>>} */
export const BLCUFIGHT = {
  /** P / R / F1. */
  table2: {
    source: '91.7 / 51.6 / 66.0',
    'fine-tuned': '90.8 / 61.1 / 73.0',
    'without the source loss': '87.4 / 54.8 / 67.4',
    'without the memory': '92.7 / 54.5 / 68.6',
    whole: '93.6 / 58.1 / 71.7',
    ensemble: '91.3 / 61.6 / 73.6',
  },
  /** F1 on dev / test. */
  table3: {
    'train: without the source loss': '83.8 / 66.1',
    'train: without the memory': '81.4 / 71.7',
    'train: whole': '85.9 / 70.7',
    'train: ensemble': '87.3 / 72.0',
    'train and dev: without the source loss': '86.4 / 68.9',
    'train and dev: without the memory': '85.1 / 66.8',
    'train and dev: whole': '86.8 / 71.8',
    'train and dev: ensemble': '87.0 / 72.5',
  },
  /** P / R / F1. */
  table4: {
    source: '84.9 / 74.6 / 79.4',
    'fine-tuned': '82.7 / 78.2 / 80.4',
    'mean teacher': '74.7 / 76.3 / 75.5',
    'soft labels': '85.9 / 76.1 / 80.7',
    both: '85.4 / 75.4 / 80.1',
    'both, with rules': '86.3 / 76.7 / 81.2',
    'ensemble, with rules': '84.7 / 78.5 / 81.5',
  },
  /** F1 on dev / test. */
  table5: {
    source: '74.6 / 79.4',
    'mean teacher': '76.7 / 74.7',
    'soft labels': '81.5 / 79.1',
    both: '81.3 / 79.9',
    ensemble: '83.2 / 81.4',
  },
  /** Recall of the source / of the ensemble with rules. */
  table6: {
    'Month-Of-Year': '99.0 / 99.3',
    'Season-Of-Year': '5.5 / 34.8',
    Year: '98.8 / 98.8',
    Number: '88.0 / 85.5',
    Last: '98.6 / 98.6',
    'Calendar-Interval': '70.2 / 74.0',
    'Day-Of-Month': '100 / 87.5',
    This: '52.8 / 53.7',
    Period: '81.6 / 82.7',
    Modifier: '82.6 / 85.5',
    'Part-Of-Day': '100 / 100',
    Between: '81.2 / 79.0',
    'Two-Digit-Year': '10.0 / 0',
    Before: '66.7 / 81.8',
    After: '91.5 / 87.2',
    Frequency: '60.0 / 60.0',
    Next: '83.9 / 83.9',
    Intersection: '0 / 0',
    'Day-Of-Week': '100 / 100',
    NthFromStart: '0 / 0',
    Union: '0 / 0',
  },
};
