package io.stampede.history;

/** The cached methods that a {@link Workload} calls. */
public interface RowService {

    Row brief(int key, String tag, long called);

    long stale(int key, String tag, long called);

    Row lasting(int key, String tag, long called);

    Row.Held held(int key, String tag, long called);

    void update(int key);
}
