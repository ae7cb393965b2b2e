package io.stampede.spring.jdbc;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One statement of any kind, which shows its connection the SQL that it runs. Result sets are the driver's own. */
final class WatchedStatement implements InvocationHandler {

    private final Statement target;
    private final @Nullable String prepared;
    private final WatchedConnection connection;
    private final Connection connectionProxy;
    private final List<String> batch = new ArrayList<>();

    /** What the last call ran, if it has returned no rows so far. A later result of it may still have some. */
    private List<Access> withoutRows = List.of();

    WatchedStatement(
            Statement target, @Nullable String prepared, WatchedConnection connection, Connection connectionProxy) {
        this.target = target;
        this.prepared = prepared;
        this.connection = connection;
        this.connectionProxy = connectionProxy;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, @Nullable Object @Nullable [] given) throws Throwable {
        @Nullable Object[] arguments = given == null ? WatchedConnection.NO_ARGUMENTS : given;
        String name = method.getName();
        if (name.startsWith("execute")) {
            return execute(proxy, method, arguments);
        }
        Object result = connection.forward(proxy, target, method, arguments);
        if (name.equals("addBatch") && arguments.length > 0) {
            batch.add((String) arguments[0]);
        } else if (name.equals("clearBatch")) {
            batch.clear();
        } else if (name.equals("getMoreResults") && Boolean.TRUE.equals(result)) {
            ran(withoutRows, /* returnedRows= */ true);
        }
        return name.equals("getConnection") ? connectionProxy : result;
    }

    private @Nullable Object execute(Object proxy, Method method, @Nullable Object[] arguments) throws Throwable {
        List<Access> accesses = new ArrayList<>(1);
        String sql = arguments.length > 0 ? (String) arguments[0] : prepared;
        if (sql != null) {
            accesses.add(connection.begins(sql));
        }
        if (method.getName().endsWith("Batch")) {
            batch.forEach(each -> accesses.add(connection.begins(each)));
            batch.clear();
        }
        Object result = null;
        try {
            result = connection.forward(proxy, target, method, arguments);
            return result;
        } finally {
            // A load that only adds a row to a log does not depend on that table.
            ran(accesses, result == null || result instanceof ResultSet || result.equals(true));
        }
    }

    private void ran(List<Access> accesses, boolean returnedRows) {
        withoutRows = returnedRows ? List.of() : accesses;
        boolean writes = false;
        boolean mayCommit = false;
        for (Access access : accesses) {
            connection.ran(access, returnedRows);
            writes |= !access.writes().isEmpty();
            mayCommit |= access.mayCommit();
        }
        if (writes) {
            connection.endOfCall(mayCommit);
        }
    }
}
