// Connects with JDBC as libpq's variables say, and prints a notification of its own.
import java.sql.Connection;
import java.sql.DriverManager;
import java.util.Properties;
import org.postgresql.PGConnection;

public class Hear {
	public static void main(String[] arguments) throws Exception {
		Properties properties = new Properties();
		String url = "jdbc:postgresql://" + System.getenv("PGHOST") + ":" + System.getenv("PGPORT");

		for (String name : new String[] {"user", "password", "sslmode", "sslrootcert"})
			properties.setProperty(name, System.getenv("PG" + name.toUpperCase()));
		try (Connection connection = DriverManager.getConnection(url + "/postgres", properties)) {
			connection.createStatement().execute("LISTEN c");
			connection.createStatement().execute("NOTIFY c, 'heard'");
			System.out.println(connection.unwrap(PGConnection.class).getNotifications()[0]
				.getParameter());
		}
	}
}
