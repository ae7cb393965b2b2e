package io.stampede.monitor.fleet;

import java.lang.reflect.RecordComponent;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * A report as plain data: named fields that hold longs, doubles, booleans, strings, lists or further such fields. Nodes
 * exchange reports in this form, so that a node can pass on a field or a code of advice that its own release lacks. For
 * the same reason, reading a field that is missing or of another type gives an empty value, and never fails.
 */
public record Tree(Map<String, Object> fields) {

    public static final Tree EMPTY = new Tree(Map.of());

    /** Listing a record's components is slow, and a report can have thousands of keys. */
    private static final ClassValue<Map<String, RecordComponent>> COMPONENTS = new ClassValue<>() {
        @Override
        protected Map<String, RecordComponent> computeValue(Class<?> type) {
            Map<String, RecordComponent> components = new LinkedHashMap<>();
            for (RecordComponent component : type.isRecord() ? type.getRecordComponents() : new RecordComponent[0]) {
                ReflectionUtils.makeAccessible(component.getAccessor());
                components.put(component.getName(), component);
            }
            return components;
        }
    };

    /** By name, and in their order. A class that is no record has none. */
    static Map<String, RecordComponent> componentsOf(Class<?> type) {
        return COMPONENTS.get(type);
    }

    /** The components of a record, without those that are null. */
    public static Tree of(Record report) {
        Map<String, @Nullable Object> components = new LinkedHashMap<>();
        componentsOf(report.getClass())
                .forEach((name, component) ->
                        components.put(name, ReflectionUtils.invokeMethod(component.getAccessor(), report)));
        return new Tree(fieldsOf(components));
    }

    /** The fields of a map of plain data. Anything else has none. */
    public static Tree from(@Nullable Object value) {
        Map<String, Object> fields = new LinkedHashMap<>();
        if (value instanceof Map<?, ?> map) {
            map.forEach((name, each) -> fields.put(String.valueOf(name), each));
        }
        return new Tree(fields);
    }

    private static Map<String, Object> fieldsOf(Map<?, ? extends @Nullable Object> map) {
        Map<String, Object> fields = new LinkedHashMap<>();
        map.forEach((name, value) -> {
            if (value != null) {
                fields.put(String.valueOf(name), plain(value));
            }
        });
        return fields;
    }

    private static Object plain(Object value) {
        if (value instanceof Tree tree) {
            return tree.fields;
        }
        if (value instanceof Record report) {
            return of(report).fields;
        }
        if (value instanceof Map<?, ?> map) {
            return fieldsOf(map);
        }
        if (value instanceof Collection<?> items) {
            return items.stream().map(Tree::plain).toList();
        }
        if (value instanceof Double || value instanceof Float) {
            return ((Number) value).doubleValue();
        }
        if (value instanceof Number number) {
            return number.longValue();
        }
        return value instanceof Boolean ? value : value.toString();
    }

    /** A copy with one more field, or with another value in it. */
    public Tree with(String name, Object value) {
        Map<String, Object> copy = new LinkedHashMap<>(fields);
        copy.put(name, plain(value));
        return new Tree(copy);
    }

    public boolean has(String name) {
        return fields.containsKey(name);
    }

    public boolean flag(String name) {
        return fields.get(name) instanceof Boolean flag && flag;
    }

    public String text(String name) {
        return fields.get(name) instanceof String text ? text : "";
    }

    public double number(String name) {
        return fields.get(name) instanceof Number number ? number.doubleValue() : 0;
    }

    public Tree tree(String name) {
        return from(fields.get(name));
    }

    public List<?> list(String name) {
        return fields.get(name) instanceof List<?> list ? list : List.of();
    }

    public List<Tree> trees(String name) {
        return list(name).stream().map(Tree::from).toList();
    }
}
