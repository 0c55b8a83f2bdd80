import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.hbase.HBaseConfiguration;
import org.apache.hadoop.hbase.TableName;
import org.apache.hadoop.hbase.client.ConnectionFactory;
import org.apache.hadoop.hbase.client.Get;
import org.apache.hadoop.hbase.util.Bytes;

/** Answers each row key on its input with that row's first value in the table args[0]. */
public class RowReader {
  public static void main(String[] args) throws Exception {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (var connection = ConnectionFactory.createConnection(HBaseConfiguration.create());
        var table = connection.getTable(TableName.valueOf(args[0]))) {
      for (String row; (row = input.readLine()) != null; ) {
        System.out.println(Bytes.toStringBinary(table.get(new Get(Bytes.toBytes(row))).value()));
      }
    }
  }
}
