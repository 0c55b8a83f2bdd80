import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Histogram;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.regionserver.BloomType;
import org.apache.hadoop.hbase.util.Bytes;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.Status;
import site.ycsb.measurements.Measurements;
import site.ycsb.workloads.CoreWorkload;

/**
 * YCSB's core workloads on HBase's Java client, as driver.ts runs them on Windrow's. Each line in is
 * `workload callers seconds rate records`, and each line out `operations seconds p50 p99 p99.9`, in nanoseconds.
 */
public class Driver {
  static final TableName TABLE = TableName.valueOf("usertable");
  static final byte[] FAMILY = Bytes.toBytes("f");
  static final int FIELDS = 10;
  static final int FIELD_BYTES = 100;
  static final byte[][] QUALIFIERS = new byte[FIELDS][];
  static final byte[] NOISE = new byte[1 << 16];
  static final Map<String, String> MIXES = Map.of(
      "A", "readproportion=0.5 updateproportion=0.5",
      "B", "readproportion=0.95 updateproportion=0.05",
      "C", "readproportion=1",
      "D", "readproportion=0.95 insertproportion=0.05 requestdistribution=latest",
      "E", "scanproportion=0.95 insertproportion=0.05 maxscanlength=100",
      "F", "readproportion=0.5 readmodifywriteproportion=0.5");

  static Connection connection;
  static final AtomicLong inserted = new AtomicLong();

  interface Operation {
    /** Returns how many operations it counts as, or 0 if there are no more. */
    long run(Binding binding) throws IOException;
  }

  /** Each field's value follows from its row, so that every read can be checked. */
  static int valueOffset(byte[] key, int field) {
    return (Bytes.hashCode(key) + 101 * field) & 0x7fff;
  }

  static void check(Result row) {
    if (row.size() != FIELDS) throw new IllegalStateException("A row has " + row.size() + " fields");
    int field = ThreadLocalRandom.current().nextInt(FIELDS);
    Cell cell = row.rawCells()[field];
    if (!Bytes.equals(cell.getValueArray(), cell.getValueOffset(), cell.getValueLength(),
        NOISE, valueOffset(row.getRow(), field), FIELD_BYTES)) {
      throw new IllegalStateException("A field has the wrong value");
    }
  }

  static class Binding extends DB {
    final Table table = connection.getTable(TABLE);

    Binding() throws IOException {}

    @Override
    public Status read(String name, String key, Set<String> fields, Map<String, ByteIterator> result) {
      return attempt(() -> check(table.get(new Get(Bytes.toBytes(key)))));
    }

    @Override
    public Status scan(String name, String key, int count, Set<String> fields, Vector<HashMap<String, ByteIterator>> result) {
      return attempt(() -> scan(new Scan().withStartRow(Bytes.toBytes(key)).setLimit(count).setCaching(count).setReadType(Scan.ReadType.PREAD), true));
    }

    long scan(Scan scan, boolean checks) throws IOException {
      long count = 0;
      try (ResultScanner rows = table.getScanner(scan)) {
        for (Result row : rows) {
          if (checks) check(row);
          count++;
        }
      }
      return count;
    }

    @Override
    public Status update(String name, String key, Map<String, ByteIterator> values) {
      byte[] row = Bytes.toBytes(key);
      Put put = new Put(row, true);
      for (String column : values.keySet()) {
        int field = column.charAt(column.length() - 1) - '0';
        int offset = valueOffset(row, field);
        put.addColumn(FAMILY, QUALIFIERS[field], Arrays.copyOfRange(NOISE, offset, offset + FIELD_BYTES));
      }
      return attempt(() -> table.put(put));
    }

    @Override
    public Status insert(String name, String key, Map<String, ByteIterator> values) {
      inserted.incrementAndGet();
      return update(name, key, values);
    }

    @Override
    public Status delete(String name, String key) {
      return Status.NOT_IMPLEMENTED;
    }

    interface Call {
      void run() throws IOException;
    }

    static Status attempt(Call call) {
      try {
        call.run();
        return Status.OK;
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    }
  }

  static CoreWorkload workload(String settings) throws Exception {
    Properties properties = new Properties();
    String defaults = "readproportion=0 updateproportion=0 requestdistribution=zipfian operationcount=0 ";
    properties.load(new StringReader((defaults + settings).replace(' ', '\n')));
    Measurements.setProperties(properties);
    CoreWorkload workload = new CoreWorkload();
    workload.init(properties);
    return workload;
  }

  static Operation operation(String name, long records) throws Exception {
    long stored = inserted.get();
    switch (name) {
      case "load": {
        CoreWorkload load = workload("recordcount=" + records + " insertstart=" + stored);
        AtomicLong left = new AtomicLong(records - stored);
        return binding -> left.decrementAndGet() >= 0 && load.doInsert(binding, null) ? 1 : 0;
      }
      case "scan":
        return binding -> expect(stored, binding.scan(new Scan().setCacheBlocks(false), true), stored);
      case "filter": {
        Filter none = new ValueFilter(CompareOperator.EQUAL, new BinaryPrefixComparator(Bytes.toBytes("absent")));
        return binding -> expect(0, binding.scan(new Scan().setFilter(none), false), stored);
      }
      case "count": {
        Filter keys = new FilterList(new FirstKeyOnlyFilter(), new KeyOnlyFilter());
        return binding -> expect(stored, binding.scan(new Scan().setFilter(keys), false), stored);
      }
      case "increment":
        return binding -> Long.signum(binding.table.incrementColumnValue(Bytes.toBytes("hot"), FAMILY, QUALIFIERS[0], 1));
      default: {
        CoreWorkload mix = workload("recordcount=" + stored + " " + MIXES.get(name));
        return binding -> mix.doTransaction(binding, null) ? 1 : 0;
      }
    }
  }

  static long expect(long expected, long found, long result) {
    if (found != expected) throw new IllegalStateException("Found " + found + " rows, not " + expected);
    return result;
  }

  static String measure(Operation operation, int callers, double seconds, double rate) throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(callers);
    AtomicLong count = new AtomicLong();
    long start = System.nanoTime();
    long gap = rate > 0 ? (long) (1e9 * callers / rate) : 0;
    List<Callable<Histogram>> tasks = new ArrayList<>();
    for (int i = 0; i < callers; i++) {
      long first = start + gap * i / callers;
      tasks.add(() -> {
        Binding binding = new Binding();
        Histogram latencies = new Histogram(3);
        for (long due = first; System.nanoTime() - start < seconds * 1e9; due += gap) {
          long begun = gap > 0 ? due : System.nanoTime();
          if (begun > System.nanoTime()) {
            LockSupport.parkNanos(begun - System.nanoTime());
            begun = System.nanoTime();
          }
          long done = operation.run(binding);
          if (done == 0) break;
          count.addAndGet(done);
          latencies.recordValue(System.nanoTime() - begun);
        }
        return latencies;
      });
    }
    Histogram all = new Histogram(3);
    try {
      for (Future<Histogram> task : threads.invokeAll(tasks)) all.add(task.get());
    } finally {
      threads.shutdown();
    }
    return count + " " + (System.nanoTime() - start) / 1e9 + " " + all.getValueAtPercentile(50) + " "
        + all.getValueAtPercentile(99) + " " + all.getValueAtPercentile(99.9);
  }

  public static void main(String[] args) throws Exception {
    new Random(1).nextBytes(NOISE);
    for (int i = 0; i < FIELDS; i++) QUALIFIERS[i] = Bytes.toBytes("field" + i);
    try (Connection opened = ConnectionFactory.createConnection(); Admin admin = opened.getAdmin()) {
      connection = opened;
      ColumnFamilyDescriptor family = ColumnFamilyDescriptorBuilder.newBuilder(FAMILY)
          .setMaxVersions(1)
          .setBloomFilterType(BloomType.ROW)
          .setDataBlockEncoding(DataBlockEncoding.ROW_INDEX_V1)
          .setBlocksize(16 * 1024)
          .build();
      admin.createTable(TableDescriptorBuilder.newBuilder(TABLE).setColumnFamily(family).build());
      System.out.println("ready");
      BufferedReader lines = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
      for (String line; (line = lines.readLine()) != null; ) {
        String[] words = line.split(" ");
        Operation operation = operation(words[0], Long.parseLong(words[4]));
        System.out.println(measure(operation, Integer.parseInt(words[1]), Double.parseDouble(words[2]), Double.parseDouble(words[3])));
      }
    }
  }
}
