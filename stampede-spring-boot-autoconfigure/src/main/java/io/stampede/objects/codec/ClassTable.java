package io.stampede.objects.codec;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Numbers the classes of one value, so that the bytes can refer to a class by its number. The declared classes, which
 * are those that the method's return type leads to, come first. Nodes with the same {@link Codec#variant()} have the
 * same declared classes, so only the classes added after them are named in the bytes.
 */
final class ClassTable {

    private final List<Class<?>> declared;
    private final Consumer<Class<?>> guard;
    private final List<Class<?>> added = new ArrayList<>();
    private final Map<Class<?>, Integer> indexes = new HashMap<>();

    /** @param guard throws for a class that may not be added */
    ClassTable(List<Class<?>> declared, Consumer<Class<?>> guard) {
        this.declared = declared;
        this.guard = guard;
    }

    /** The class's number, which is given to it now if it has none. */
    int indexOf(Class<?> type) {
        Integer index = indexes.get(type);
        return index != null ? index : indexes.computeIfAbsent(type, this::number);
    }

    Class<?> get(int index) {
        return index < declared.size() ? declared.get(index) : added.get(index - declared.size());
    }

    List<Class<?>> added() {
        return added;
    }

    private int number(Class<?> type) {
        int index = declared.indexOf(type);
        if (index >= 0) {
            return index;
        }
        guard.accept(type);
        added.add(type);
        return declared.size() + added.size() - 1;
    }
}
