import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Prints what pgJDBC sees on each of some loopback ports, a line for each step. Arguments: the password, then the ports. */
public class Client {
    interface Step { Object run() throws SQLException; }

    static void step(String name, Step step) {
        try {
            Object result = step.run();
            System.out.println(name + ": " + (result instanceof ResultSet ? rows((ResultSet) result) : result));
        } catch (SQLException e) {
            System.out.println(name + " failed: " + e.getSQLState() + (e.getSQLState().equals("22012") ? "" : " " + e.getMessage().replace('\n', ' ')));
        }
    }

    static List<String> rows(ResultSet rows) throws SQLException {
        List<String> values = new ArrayList<>();
        while (rows.next()) {
            for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
                Object value = rows.getObject(i);
                values.add(value instanceof byte[] ? Arrays.toString((byte[]) value) : String.valueOf(value));
            }
        }
        return values;
    }

    static void visit(Connection c) throws SQLException {
        step("valid", () -> c.isValid(30) + " " + c.getTransactionIsolation() + " " + c.getSchema());
        // From the fifth run on, the statement is named and its results are binary.
        PreparedStatement kinds = c.prepareStatement("SELECT * FROM kinds");
        PreparedStatement some = c.prepareStatement("SELECT * FROM orders WHERE customer = ? AND total > ? AND placed > ? AND note <> ? ORDER BY id LIMIT 2");
        for (int run = 1; run <= 7; run++) {
            some.setInt(1, run);
            some.setBigDecimal(2, new BigDecimal("10.5"));
            some.setTimestamp(3, Timestamp.valueOf("2024-02-01 00:00:00"));
            some.setString(4, "x");
            step("kinds", kinds::executeQuery);
            step("some", some::executeQuery);
        }
        step("result metadata", () -> {
            ResultSetMetaData m = c.createStatement().executeQuery("SELECT id, name, mood, 1.5 FROM customers").getMetaData();
            List<Object> facts = new ArrayList<>();
            for (int i = 1; i <= m.getColumnCount(); i++) {
                facts.addAll(List.of(m.getColumnTypeName(i), m.getColumnType(i), m.getTableName(i), m.isNullable(i), m.isAutoIncrement(i)));
            }
            return facts;
        });

        DatabaseMetaData m = c.getMetaData();
        step("version", m::getDatabaseMajorVersion);
        step("schemas", m::getSchemas);
        step("tables", () -> m.getTables(null, "public", "%", null));
        step("columns", () -> m.getColumns(null, "public", "%", "%"));
        step("primary keys", () -> m.getPrimaryKeys(null, "public", "orders"));
        step("foreign keys", () -> m.getImportedKeys(null, "public", "orders"));
        step("indexes", () -> m.getIndexInfo(null, "public", "orders", false, true));

        c.setAutoCommit(false);
        c.setReadOnly(true);
        c.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
        Statement paged = c.createStatement();
        paged.setFetchSize(300);
        ResultSet open = paged.executeQuery("SELECT * FROM orders");
        Savepoint before = c.setSavepoint();
        step("error", () -> c.createStatement().executeQuery("SELECT 1 / 0"));
        c.rollback(before);
        step("pages", () -> rows(open).hashCode());
        step("blob", () -> {
            ResultSet found = c.createStatement().executeQuery("SELECT 70001::oid");
            found.next();
            Blob blob = found.getBlob(1);
            return blob.length() + " " + Arrays.toString(blob.getBytes(2040, 20)) + " " + Arrays.hashCode(blob.getBytes(1, (int) blob.length()));
        });
        c.commit();
    }

    public static void main(String[] args) throws SQLException {
        for (int i = 1; i < args.length; i++) {
            try (Connection c = DriverManager.getConnection("jdbc:postgresql://127.0.0.1:" + args[i] + "/postgres", "postgres", args[0])) {
                visit(c);
            }
            System.out.println("== port");
        }
    }
}
