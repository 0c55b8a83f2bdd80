import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.EmptyStackException;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.hadoop.hbase.Cell;
import org.apache.hadoop.hbase.CellUtil;
import org.apache.hadoop.hbase.CompareOperator;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.HConstants;
import org.apache.hadoop.hbase.KeepDeletedCells;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.filter.*;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.Pair;

/**
 * Does each operation on its input with HBase's client, and prints the outcome. Both are lines of
 * JSON in the shapes of differential/operation.ts, where a character stands for a byte.
 */
public class Operations {
  static Connection connection;
  static Admin admin;
  static Table table;
  /** No write so far has a server's stamp above this. */
  static long lastWriteMs;

  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var gson = new Gson();
    connection = ConnectionFactory.createConnection(HBaseConfiguration.create());
    admin = connection.getAdmin();
    for (String line; (line = input.readLine()) != null; ) {
      var operation = new Json(JsonParser.parseString(line));
      var outcome = new HashMap<String, Object>();
      var isWrite = operation.has("steps");
      // Each write has milliseconds of its own, so that its stamp can be told from the others.
      while (isWrite && System.currentTimeMillis() <= lastWriteMs) Thread.onSpinWait();
      var startMs = System.currentTimeMillis();
      try {
        outcome.put("answer", perform(operation));
      } catch (IOException | IllegalArgumentException | EmptyStackException error) {
        outcome.put("error", error.toString());
      }
      if (isWrite) {
        outcome.put("during", List.of(startMs, lastWriteMs = System.currentTimeMillis()));
        var row = operation.bytes("row");
        outcome.put("stored", stored(new Scan(new Get(row)).setOneRowLimit()));
      }
      if (operation.flag("major")) outcome.put("stored", stored(new Scan()));
      System.out.println(gson.toJson(outcome));
    }
    connection.close();
  }

  static Object perform(Json operation) throws Exception {
    switch (operation.text("type")) {
      case "get":
        return cells(table.get(get(operation)));
      case "exists":
        return table.exists(get(operation));
      case "scan":
        return cells(scan(operation.get("options")));
      case "count":
        return rows(scan(operation.get("options"))).size();
      case "write":
        return write(operation);
      case "create":
        create(operation);
        break;
      case "flush":
        admin.flush(table.getName());
        break;
      case "compact":
        awaitCompactions();
        if (operation.flag("major")) admin.majorCompact(table.getName());
        else admin.compact(table.getName());
        awaitCompactions();
        break;
      case "split":
        split(operation.bytes("row"));
        break;
      default:
        throw new IllegalStateException("No such operation: " + operation);
    }
    return null;
  }

  static void create(Json operation) throws IOException {
    var name = TableName.valueOf(operation.text("name"));
    var descriptor = TableDescriptorBuilder.newBuilder(name).setDurability(Durability.ASYNC_WAL);
    for (var entry : operation.get("families").element.getAsJsonObject().entrySet()) {
      var options = new Json(entry.getValue());
      var family = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes(entry.getKey()));
      family.setMaxVersions(versions(options));
      if (options.has("minVersions")) family.setMinVersions(options.count("minVersions"));
      if (options.has("ttlSeconds")) family.setTimeToLive(options.count("ttlSeconds"));
      if (options.has("blockSizeBytes")) family.setBlocksize(options.count("blockSizeBytes"));
      if (options.has("keepDeletedCells")) {
        family.setKeepDeletedCells(KeepDeletedCells.valueOf(options.constant("keepDeletedCells")));
      }
      descriptor.setColumnFamily(family.build());
    }
    var splits = operation.list("splits", Json::bytes);
    if (splits.isEmpty()) admin.createTable(descriptor.build());
    else admin.createTable(descriptor.build(), splits.toArray(byte[][]::new));
    table = connection.getTable(name);
  }

  static void awaitCompactions() throws Exception {
    while (admin.getCompactionState(table.getName()) != CompactionState.NONE) Thread.sleep(5);
  }

  static void split(byte[] row) throws Exception {
    var locator = connection.getRegionLocator(table.getName());
    var region = locator.getRegionLocation(row, true).getRegion();
    admin.splitRegionAsync(region.getRegionName(), row).get();
    locator.clearRegionLocationCache();
    if (!Bytes.equals(locator.getRegionLocation(row).getRegion().getStartKey(), row)) {
      throw new IllegalStateException("No region starts at " + Bytes.toStringBinary(row));
    }
  }

  /** One step goes by its own call, and several as RowMutations. */
  static Object write(Json operation) throws IOException {
    var row = operation.bytes("row");
    var steps = new ArrayList<Mutation>();
    for (var step : operation.list("steps", step -> step)) steps.add(mutation(row, step));
    if (operation.has("condition")) {
      var check = condition(row, operation.get("condition")).build(RowMutations.of(steps));
      return table.checkAndMutate(check).isSuccess();
    }
    if (steps.size() > 1) return cells(table.mutateRow(RowMutations.of(steps)));
    if (steps.get(0) instanceof Increment increment) return cells(table.increment(increment));
    if (steps.get(0) instanceof Append append) return cells(table.append(append));
    if (steps.get(0) instanceof Put put) table.put(put);
    else table.delete((Delete) steps.get(0));
    return List.of();
  }

  static Mutation mutation(byte[] row, Json step) throws IOException {
    if (step.has("delete")) return delete(row, step.get("delete"));
    if (step.has("increment")) {
      var column = step.get("increment");
      return new Increment(row).addColumn(column.family(), column.qualifier(), step.number("by"));
    }
    if (step.has("append")) {
      var column = step.get("append");
      return new Append(row).addColumn(column.family(), column.qualifier(), step.bytes("value"));
    }
    var put = new Put(row);
    if (step.has("ttlMs")) put.setTTL(step.number("ttlMs"));
    for (var cell : step.list("put", cell -> cell)) {
      put.addColumn(cell.family(), cell.qualifier(), cell.time("timestamp"), cell.bytes("value"));
    }
    return put;
  }

  static Delete delete(byte[] row, Json deletion) throws IOException {
    var isVersion = deletion.has("version");
    var time = deletion.time(isVersion ? "version" : "upTo");
    if (!deletion.has("columns")) return new Delete(row, time);
    var delete = new Delete(row);
    for (var column : deletion.list("columns", column -> column)) {
      if (column.isText() && isVersion) delete.addFamilyVersion(column.bytes(), time);
      else if (column.isText()) delete.addFamily(column.bytes(), time);
      else if (isVersion) delete.addColumn(column.family(), column.qualifier(), time);
      else delete.addColumns(column.family(), column.qualifier(), time);
    }
    return delete;
  }

  static CheckAndMutate.Builder condition(byte[] row, Json condition) {
    var check = CheckAndMutate.newBuilder(row);
    if (condition.has("filter")) return check.ifMatches(filter(condition.get("filter")));
    var family = condition.get("column").family();
    var qualifier = condition.get("column").qualifier();
    if (condition.has("exists")) {
      if (!condition.flag("exists")) return check.ifNotExists(family, qualifier);
      return check.ifMatches(family, qualifier, CompareOperator.NOT_EQUAL, new byte[0]);
    }
    // HBase reads a condition as `operand OP stored`.
    var mirrored = Map.of("<", ">", "<=", ">=", ">=", "<=", ">", "<");
    var op = OPERATORS.get(mirrored.getOrDefault(condition.text("op"), condition.text("op")));
    return check.ifMatches(family, qualifier, op, condition.bytes("value"));
  }

  static Get get(Json operation) throws IOException {
    var scan = scan(operation.get("options"));
    var get = new Get(operation.bytes("row")).readVersions(scan.getMaxVersions());
    get.getFamilyMap().putAll(scan.getFamilyMap());
    get.setTimeRange(scan.getTimeRange().getMin(), scan.getTimeRange().getMax());
    return get.setFilter(scan.getFilter());
  }

  static Scan scan(Json options) throws IOException {
    var scan = new Scan().readVersions(versions(options)).setReversed(options.flag("reversed"));
    for (var column : options.list("columns", column -> column)) {
      if (column.isText()) scan.addFamily(column.bytes());
      else scan.addColumn(column.family(), column.qualifier());
    }
    var range = options.list("timeRange", time -> time.element.getAsLong());
    if (!range.isEmpty()) scan.setTimeRange(range.get(0), range.get(1));
    if (options.has("timestamp")) scan.setTimestamp(options.number("timestamp"));
    if (options.has("startRow")) {
      var isIncluded = !options.has("includeStartRow") || options.flag("includeStartRow");
      scan.withStartRow(options.bytes("startRow"), isIncluded);
    }
    if (options.has("stopRow")) {
      scan.withStopRow(options.bytes("stopRow"), options.flag("includeStopRow"));
    }
    if (options.has("prefix")) scan.setStartStopRowForPrefixScan(options.bytes("prefix"));
    if (options.has("limit")) scan.setLimit(options.count("limit"));
    if (options.has("filter")) scan.setFilter(filter(options.get("filter")));
    return scan;
  }

  static int versions(Json options) {
    if (!options.has("versions")) return 1;
    return options.text("versions").equals("all") ? Integer.MAX_VALUE : options.count("versions");
  }

  static Filter filter(Json f) {
    if (f.isText()) return parse(f.bytes());
    var type = f.text("type");
    return switch (type) {
      case "and", "or" -> new FilterList(
          type.equals("or") ? FilterList.Operator.MUST_PASS_ONE : FilterList.Operator.MUST_PASS_ALL,
          f.list("filters", Operations::filter));
      case "skip" -> new SkipFilter(filter(f.get("filter")));
      case "while" -> new WhileMatchFilter(filter(f.get("filter")));
      case "row" -> new RowFilter(op(f), comparator(f));
      case "family" -> new FamilyFilter(op(f), comparator(f));
      case "qualifier" -> new QualifierFilter(op(f), comparator(f));
      case "value" -> new ValueFilter(op(f), comparator(f));
      case "prefix" -> new PrefixFilter(f.bytes("prefix"));
      case "inclusiveStop" -> new InclusiveStopFilter(f.bytes("row"));
      case "multiRowRange" -> new MultiRowRangeFilter(f.list("ranges", Operations::rowRange));
      case "fuzzyRow" -> new FuzzyRowFilter(
          f.list("keys", key -> new Pair<>(key.bytes("key"), key.bytes("mask"))));
      case "page" -> new PageFilter(f.number("rows"));
      case "columnPrefix" -> columnPrefixes(f.list("prefixes", Json::bytes));
      case "columnRange" -> columnRange(f.get("range"));
      case "columnPagination" -> f.get("from").isText()
          ? new ColumnPaginationFilter(f.count("limit"), f.bytes("from"))
          : new ColumnPaginationFilter(f.count("limit"), f.count("from"));
      case "firstKeyOnly" -> new FirstKeyOnlyFilter();
      case "keyOnly" -> new KeyOnlyFilter(f.flag("lengthAsValue"));
      case "timestamps" -> new TimestampsFilter(f.list("timestamps", t -> t.element.getAsLong()));
      case "columnValue" -> new ColumnValueFilter(f.family(), f.qualifier(), op(f), comparator(f));
      case "singleColumnValue" -> withFlags(
          f, new SingleColumnValueFilter(f.family(), f.qualifier(), op(f), comparator(f)));
      case "singleColumnValueExclude" -> withFlags(
          f, new SingleColumnValueExcludeFilter(f.family(), f.qualifier(), op(f), comparator(f)));
      case "dependentColumn" -> new DependentColumnFilter(
          f.family(),
          f.qualifier(),
          f.flag("dropDependentColumn"),
          f.has("test") ? op(f.get("test")) : CompareOperator.NO_OP,
          f.has("test") ? comparator(f.get("test")) : null);
      default -> throw new IllegalStateException("No such filter: " + f);
    };
  }

  static Filter parse(byte[] text) {
    try {
      return new ParseFilter().parseFilterString(text);
    } catch (IOException error) {
      throw new IllegalArgumentException(error);
    }
  }

  static MultiRowRangeFilter.RowRange rowRange(Json r) {
    return new MultiRowRangeFilter.RowRange(
        r.bytes("start"), r.flag("includeStart"), r.bytes("stop"), r.flag("includeStop"));
  }

  static Filter columnRange(Json r) {
    Function<String, byte[]> bound = name -> r.text(name).isEmpty() ? null : r.bytes(name);
    return new ColumnRangeFilter(
        bound.apply("start"), r.flag("includeStart"), bound.apply("stop"), r.flag("includeStop"));
  }

  static Filter columnPrefixes(List<byte[]> prefixes) {
    if (prefixes.size() == 1) return new ColumnPrefixFilter(prefixes.get(0));
    return new MultipleColumnPrefixFilter(prefixes.toArray(byte[][]::new));
  }

  static Filter withFlags(Json flags, SingleColumnValueFilter filter) {
    filter.setFilterIfMissing(flags.flag("filterIfMissing"));
    filter.setLatestVersionOnly(flags.flag("latestVersionOnly"));
    return filter;
  }

  static final Map<String, CompareOperator> OPERATORS =
      Map.of(
          "<", CompareOperator.LESS,
          "<=", CompareOperator.LESS_OR_EQUAL,
          "=", CompareOperator.EQUAL,
          "!=", CompareOperator.NOT_EQUAL,
          ">=", CompareOperator.GREATER_OR_EQUAL,
          ">", CompareOperator.GREATER);

  static CompareOperator op(Json test) {
    return OPERATORS.get(test.text("op"));
  }

  static ByteArrayComparable comparator(Json test) {
    var c = test.get("comparator");
    return switch (c.text("type")) {
      case "binary" -> new BinaryComparator(c.bytes("bytes"));
      case "binaryPrefix" -> new BinaryPrefixComparator(c.bytes("bytes"));
      case "long" -> new LongComparator(c.number("value"));
      case "substring" -> new SubstringComparator(c.text("text"));
      case "regex" -> new RegexStringComparator(
          c.text("pattern"),
          Pattern.DOTALL | (c.flag("ignoreCase") ? Pattern.CASE_INSENSITIVE : 0));
      case "bit" -> new BitComparator(
          c.bytes("bytes"), BitComparator.BitwiseOp.valueOf(c.constant("bitwise")));
      case "null" -> new NullComparator();
      default -> throw new IllegalStateException("No such comparator: " + c);
    };
  }

  static List<Result> rows(Scan scan) throws IOException {
    var rows = new ArrayList<Result>();
    try (var scanner = table.getScanner(scan)) {
      for (Result row; (row = scanner.next()) != null; ) rows.add(row);
    }
    return rows;
  }

  static List<List<String>> cells(Scan scan) throws IOException {
    return rows(scan).stream().flatMap(row -> cells(row).stream()).toList();
  }

  static List<List<String>> cells(Result row) {
    if (row == null || row.isEmpty()) return List.of();
    return row.listCells().stream().map(c -> fields(c, text(CellUtil.cloneValue(c)))).toList();
  }

  /** Every put and marker that HBase holds, with its type in place of its value. */
  static List<List<String>> stored(Scan scan) throws IOException {
    return rows(scan.setRaw(true).readAllVersions()).stream()
        .flatMap(row -> row.listCells().stream().map(c -> fields(c, c.getType().name())))
        .toList();
  }

  static List<String> fields(Cell cell, String last) {
    return List.of(
        text(CellUtil.cloneRow(cell)),
        text(CellUtil.cloneFamily(cell)),
        text(CellUtil.cloneQualifier(cell)),
        Long.toString(cell.getTimestamp()),
        last);
  }

  static String text(byte[] bytes) {
    return new String(bytes, ISO_8859_1);
  }

  record Json(JsonElement element) {
    boolean has(String name) {
      return ((JsonObject) element).has(name);
    }

    Json get(String name) {
      return new Json(((JsonObject) element).get(name));
    }

    boolean isText() {
      return element.isJsonPrimitive() && element.getAsJsonPrimitive().isString();
    }

    byte[] bytes() {
      return element.getAsString().getBytes(ISO_8859_1);
    }

    byte[] bytes(String name) {
      return get(name).bytes();
    }

    byte[] family() {
      return bytes("family");
    }

    byte[] qualifier() {
      return bytes("qualifier");
    }

    String text(String name) {
      return get(name).element.getAsString();
    }

    String constant(String name) {
      return text(name).toUpperCase(Locale.ROOT);
    }

    boolean flag(String name) {
      return has(name) && get(name).element.getAsBoolean();
    }

    int count(String name) {
      return get(name).element.getAsInt();
    }

    long number(String name) {
      return get(name).element.getAsLong();
    }

    long time(String name) {
      return has(name) && !text(name).equals("latest") ? number(name) : HConstants.LATEST_TIMESTAMP;
    }

    <T> List<T> list(String name, Function<Json, T> convert) {
      var items = new ArrayList<T>();
      if (!has(name)) return items;
      for (var item : get(name).element.getAsJsonArray()) items.add(convert.apply(new Json(item)));
      return items;
    }
  }
}
