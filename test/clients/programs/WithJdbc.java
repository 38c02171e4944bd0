import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/** Inserts rows with JDBC, and prints each as id|what. */
final class WithJdbc {
  public static void main(String[] args) throws SQLException {
    String url =
        String.format(
            "jdbc:postgresql://%s:%s/%s%s",
            System.getenv("PGHOST"),
            System.getenv("PGPORT"),
            System.getenv("PGDATABASE"),
            System.getenv("POOLED") == null ? "" : "?prepareThreshold=0");

    try (Connection connection =
        DriverManager.getConnection(url, System.getenv("PGUSER"), System.getenv("PGPASSWORD"))) {
      connection
          .createStatement()
          .execute(
              "CREATE TABLE events (id bigint PRIMARY KEY DEFAULT snowflake_id(), what text)");
      System.out.println(insertOne(connection) + "|hello");
      insertBatch(connection);
      insertWithId(connection, takeId(connection));
    }
  }

  private static long takeId(Connection connection) throws SQLException {
    try (PreparedStatement select = connection.prepareStatement("SELECT snowflake_id(?)")) {
      select.setString(1, "js53");
      ResultSet rows = select.executeQuery();
      rows.next();
      return rows.getLong(1);
    }
  }

  private static void insertWithId(Connection connection, long id) throws SQLException {
    try (PreparedStatement insert =
        connection.prepareStatement("INSERT INTO events VALUES (?, 'js53')")) {
      insert.setLong(1, id);
      insert.executeUpdate();
      System.out.println(id + "|js53");
    }
  }

  private static long insertOne(Connection connection) throws SQLException {
    try (PreparedStatement insert =
        connection.prepareStatement("INSERT INTO events (what) VALUES (?)", new String[] {"id"})) {
      insert.setString(1, "hello");
      insert.executeUpdate();
      ResultSet keys = insert.getGeneratedKeys();
      keys.next();
      return keys.getLong("id");
    }
  }

  private static void insertBatch(Connection connection) throws SQLException {
    try (PreparedStatement insert =
        connection.prepareStatement(
            "INSERT INTO events (what) VALUES (?)", PreparedStatement.RETURN_GENERATED_KEYS)) {
      for (int n = 0; n < 3; n++) {
        insert.setString(1, String.valueOf(n));
        insert.addBatch();
      }
      insert.executeBatch();
      ResultSet keys = insert.getGeneratedKeys();
      for (int n = 0; keys.next(); n++) {
        System.out.println(keys.getLong("id") + "|" + n);
      }
    }
  }
}
