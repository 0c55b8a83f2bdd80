import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hbase.*;
import org.apache.hadoop.hbase.client.*;
import org.apache.hadoop.hbase.io.compress.Compression;
import org.apache.hadoop.hbase.io.encoding.DataBlockEncoding;
import org.apache.hadoop.hbase.io.hfile.*;
import org.apache.hadoop.hbase.regionserver.*;
import org.apache.hadoop.hbase.util.Bytes;
import org.apache.hadoop.hbase.util.ChecksumType;
import org.apache.hadoop.hbase.util.CommonFSUtils;

/**
 * Writes and reads store files with HBase's own classes. A request is a line of words parted by
 * tabs, and its answer is one line. A cell is text: its packed bytes in hex, its tags in hex and
 * its sequence id. Lists are parted by commas.
 */
public class HFileExchange {
  static final HexFormat HEX = HexFormat.of();
  static final Configuration conf = HBaseConfiguration.create();
  static FileSystem fs;

  public static void main(String[] args) throws IOException {
    // Small enough that a small file has a deep index and many bloom chunks.
    conf.setInt("hfile.index.block.max.size", 512);
    conf.setInt("io.storefile.bloom.block.size", 128);
    conf.setBoolean(MemStoreLAB.USEMSLAB_KEY, false);
    fs = FileSystem.getLocal(conf).getRawFileSystem();
    var requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      String[] words = line.split("\t");
      Path path = new Path(words[1]);
      System.out.println(switch (words[0]) {
        case "write" -> write(path, words);
        case "serve" -> serve(path, words);
        default -> read(path, words);
      });
    }
  }

  /** write FILE CELLS_FILE ENCODING CODEC TAGS BLOOM BLOCK_SIZE CHECKSUM */
  static String write(Path path, String[] words) throws IOException {
    boolean isBare = words[5].equals("bare");
    HFileContext context = new HFileContextBuilder()
      .withDataBlockEncoding(DataBlockEncoding.valueOf(words[3]))
      .withCompression(Compression.Algorithm.valueOf(words[4]))
      .withIncludesTags(!isBare).withIncludesMvcc(!isBare)
      .withCompressTags(words[5].equals("compressed"))
      .withChecksumType(ChecksumType.valueOf(words[8]))
      .withBlockSize(Integer.parseInt(words[7])).build();
    List<String> cells = Files.readAllLines(Paths.get(words[2]));
    StoreFileWriter writer = new StoreFileWriter.Builder(conf, CacheConfig.DISABLED, fs)
      .withFilePath(path).withFileContext(context)
      .withBloomType(BloomType.valueOf(words[6])).withMaxKeyCount(cells.size()).build();
    for (String cell : cells) writer.append(parse(cell));
    writer.appendMetadata(0, false);
    writer.close();
    return "written";
  }

  /** scan FILE, get FILE ROWS or facts FILE */
  static String read(Path path, String[] words) throws IOException {
    var info = StoreFileInfo.createStoreFileInfoForHFile(conf, fs, path, true);
    HStoreFile file = new HStoreFile(info, BloomType.ROW, CacheConfig.DISABLED);
    file.initReader();
    List<String> answers = new ArrayList<>();
    switch (words[0]) {
      case "scan" -> {
        try (StoreFileScanner scanner = scanner(file)) {
          scanner.seek(KeyValue.LOWESTKEY);
          for (Cell cell; (cell = scanner.next()) != null; ) answers.add(show(cell));
        }
      }
      case "get" -> {
        for (String row : words[2].split(",")) answers.add(get(file, HEX.parseHex(row)));
      }
      default -> {
        HFile.Reader reader = file.getReader().getHFileReader();
        answers.add("" + reader.getEntries());
        answers.add("" + reader.getTrailer().getNumDataIndexLevels());
        answers.add("" + file.getReader().getDeleteFamilyCnt());
        answers.add("" + file.getMaximumTimestamp().getAsLong());
        answers.add(reader.midKey().map(key -> HEX.formatHex(CellUtil.cloneRow(key))).orElse(""));
      }
    }
    file.closeStoreFile(true);
    return String.join(",", answers);
  }

  /**
   * serve FILE NEW_VERSION_BEHAVIOR scan|reversed|ROWS: what a user reads from a region whose family
   * f has only this file.
   */
  static String serve(Path path, String[] words) throws IOException {
    var family = ColumnFamilyDescriptorBuilder.newBuilder(Bytes.toBytes("f"))
      .setMaxVersions(Integer.MAX_VALUE).setNewVersionBehavior(Boolean.parseBoolean(words[2]));
    var table = TableDescriptorBuilder.newBuilder(TableName.valueOf("t"))
      .setColumnFamily(family.build()).build();
    RegionInfo info = RegionInfoBuilder.newBuilder(table.getTableName()).build();
    Path root = new Path(Files.createTempDirectory("root").toUri());
    CommonFSUtils.setRootDir(conf, root);
    HRegion region = HRegion.createHRegion(info, root, conf, table, null, false);
    Path stored = new Path(region.getRegionFileSystem().getStoreDir("f"), "0123abcd");
    FileUtil.copy(fs, path, fs, stored, false, conf);
    region.initialize();

    List<Cell> cells = new ArrayList<>();
    boolean isReversed = words[3].equals("reversed");
    if (isReversed || words[3].equals("scan")) {
      try (var scanner = region.getScanner(new Scan().readAllVersions().setReversed(isReversed))) {
        for (boolean hasMore = true; hasMore; ) {
          List<Cell> row = new ArrayList<>();
          hasMore = scanner.next(row);
          cells.addAll(row);
        }
      }
    } else {
      for (String row : words[3].split(",")) {
        cells.addAll(region.get(new Get(HEX.parseHex(row)).readAllVersions(), false));
      }
    }
    region.close();
    return String.join(",", cells.stream().map(HFileExchange::show).toList());
  }

  /** "filtered" if the bloom rules the row out, or else the first cell at or after it. */
  static String get(HStoreFile file, byte[] row) throws IOException {
    // A scanner needs a store only to name its family, so this asks the bloom as the scanner does.
    if (!passesBloom(file.getReader(), new Scan(new Get(row)))) return "filtered";
    try (StoreFileScanner scanner = scanner(file)) {
      return scanner.seek(PrivateCellUtil.createFirstOnRow(row)) ? show(scanner.peek()) : "end";
    }
  }

  static boolean passesBloom(StoreFileReader reader, Scan scan) throws IOException {
    try {
      var method = StoreFileReader.class.getDeclaredMethod(
        "passesBloomFilter", Scan.class, java.util.SortedSet.class);
      method.setAccessible(true);
      return (boolean) method.invoke(reader, scan, null);
    } catch (ReflectiveOperationException e) {
      throw new IOException(e);
    }
  }

  static StoreFileScanner scanner(HStoreFile file) {
    return file.getPreadScanner(false, Long.MAX_VALUE, 0, false);
  }

  static Cell parse(String text) {
    String[] parts = text.split(" ");
    byte[] bytes = HEX.parseHex(parts[0]);
    byte[] tags = HEX.parseHex(parts[1]);
    if (tags.length > 0) bytes = Bytes.add(bytes, Bytes.toBytes((short) tags.length), tags);
    KeyValue cell = new KeyValue(bytes, 0, bytes.length);
    cell.setSequenceId(Long.parseLong(parts[2]));
    return cell;
  }

  static String show(Cell cell) {
    KeyValue copy = KeyValueUtil.copyToNewKeyValue(cell);
    return HEX.formatHex(copy.getBuffer(), 0, copy.getValueOffset() + copy.getValueLength())
      + " " + HEX.formatHex(PrivateCellUtil.cloneTags(cell)) + " " + cell.getSequenceId();
  }
}
