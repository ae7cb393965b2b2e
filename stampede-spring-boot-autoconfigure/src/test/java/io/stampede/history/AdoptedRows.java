package io.stampede.history;

import java.nio.charset.StandardCharsets;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.Caching;
import org.springframework.data.redis.serializer.RedisSerializer;

/** The same service as {@link Rows}, with Spring's annotations. Those have no tags. */
public class AdoptedRows implements RowService {

    /** The application's own format, which can hold every row. */
    static final class Text implements RedisSerializer<Object> {

        @Override
        public byte[] serialize(Object value) {
            String text = value instanceof Row row
                    ? "R" + row.value()
                    : value instanceof Row.Held held ? "H" + held.value() : "L" + value;
            return text.getBytes(StandardCharsets.UTF_8);
        }

        @Override
        public Object deserialize(byte[] bytes) {
            long value = Long.parseLong(new String(bytes, StandardCharsets.UTF_8).substring(1));
            return switch (bytes[0]) {
                case 'R' -> new Row(value);
                case 'H' -> new Row.Held(value);
                default -> value;
            };
        }
    }

    private final Rows uncached;

    AdoptedRows(Rows uncached) {
        this.uncached = uncached;
    }

    @Override
    @Cacheable(cacheNames = "BRIEF", key = "#key", unless = "@rows.note(#result.value())")
    public Row brief(int key, String tag, long called) {
        return uncached.brief(key, tag, called);
    }

    @Override
    @Cacheable(cacheNames = "STALE", key = "#key", unless = "@rows.note(#result)")
    public long stale(int key, String tag, long called) {
        return uncached.stale(key, tag, called);
    }

    @Override
    @Cacheable(cacheNames = "LASTING", key = "#key", unless = "@rows.note(#result.value())")
    public Row lasting(int key, String tag, long called) {
        return uncached.lasting(key, tag, called);
    }

    @Override
    @Cacheable(cacheNames = "HELD", key = "#key", unless = "@rows.note(#result.value())")
    public Row.Held held(int key, String tag, long called) {
        return uncached.held(key, tag, called);
    }

    @Override
    @Caching(
            evict = {
                @CacheEvict(cacheNames = "BRIEF", condition = "#key == 0 or #key == 3"),
                @CacheEvict(cacheNames = "STALE", condition = "#key == 1 or #key == 4"),
                @CacheEvict(cacheNames = "LASTING", condition = "#key == 2 or #key == 5"),
                @CacheEvict(cacheNames = "HELD", condition = "#key >= 6")
            })
    public void update(int key) {}

    public boolean note(long value) {
        return uncached.note(value);
    }
}
