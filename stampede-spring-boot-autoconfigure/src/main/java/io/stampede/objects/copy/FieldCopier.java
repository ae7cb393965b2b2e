package io.stampede.objects.copy;

import io.stampede.objects.model.Calls;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Instantiator;
import io.stampede.objects.model.Sharing;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/**
 * Copies a plain class field by field, transient fields included. No constructor runs. The master is an instance of the
 * class on which no method is ever called.
 *
 * <p>The assignments of all fields are composed into one method handle, which the JVM compiles like a hand-written
 * copy. Reflection would cost several times as much for each field.
 */
final class FieldCopier extends ClassCopier.Fillable {

    /** The arguments are the target, followed by those of {@link #copy}. */
    private static final MethodType FILL =
            MethodType.methodType(void.class, Object.class, Object.class, Object[].class, int[].class, int.class);

    private static final MethodHandle PART = Calls.unchecked(() -> MethodHandles.lookup()
            .findStatic(
                    ClassCopier.class,
                    "part",
                    MethodType.methodType(
                            Object.class, int.class, Object.class, Object[].class, int[].class, int.class)));

    private record Handles(
            MethodHandle allocate,
            MethodHandle fill,
            MethodHandle copy,
            List<BiConsumer<Object, @Nullable Object>> writers) {}

    private final Class<?> type;
    private final List<Field> fields;

    /** The fields that may hold something mutable. */
    private final List<Field> parts;

    /** The links that take each part from its own place in an array of the parts. */
    private final int[] ownPlaces;

    private final boolean unchangeable;
    private final boolean table;

    /** Composed on first use, which for an immutable class is never. Threads that race compose equal handles. */
    private @Nullable Handles handles;

    /** Covers the fields that open classes declare, except the skipped ones. */
    FieldCopier(Class<?> type, Predicate<Field> skipped) {
        this.type = type;
        table = Map.class.isAssignableFrom(type) || Set.class.isAssignableFrom(type);
        List<Field> all = ClassInfo.of(type).fields().stream()
                .filter(field -> !ClassInfo.isClosed(field.getDeclaringClass()))
                .toList();
        fields = all.stream().filter(skipped.negate()).toList();
        fields.forEach(field -> field.setAccessible(true));
        parts = fields.stream()
                .filter(field -> !Sharing.isPlainValue(field.getType()))
                .toList();
        ownPlaces = IntStream.range(0, parts.size()).toArray();
        unchangeable = fields.size() == all.size() && fields.stream().allMatch(ClassInfo::isFinal);
    }

    List<Field> fields() {
        return fields;
    }

    /** Whether the class is a map or a set. */
    boolean isTable() {
        return table;
    }

    int partCount() {
        return parts.size();
    }

    @Override
    @Nullable
    Object[] parts(Object original) {
        @Nullable Object[] values = parts.isEmpty() ? NO_PARTS : new Object[parts.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = ReflectionUtils.getField(parts.get(i), original);
        }
        return values;
    }

    @Override
    boolean isUnchangeable(Object original) {
        return unchangeable;
    }

    @Override
    boolean isField(int part) {
        return true;
    }

    @Override
    Object master(Object original, @Nullable Object[] shared) {
        return copy(original, shared, ownPlaces, 0);
    }

    void set(Object target, int part, @Nullable Object value) {
        handles().writers.get(part).accept(target, value);
    }

    @Override
    Object copy(Object master, @Nullable Object[] made, int[] links, int at) {
        try {
            return (Object) handles().copy.invokeExact(master, made, links, at);
        } catch (Throwable e) {
            throw Calls.rethrown(e);
        }
    }

    @Override
    Object allocate(Object master) {
        try {
            return (Object) handles().allocate.invokeExact();
        } catch (Throwable e) {
            throw Calls.rethrown(e);
        }
    }

    @Override
    void fill(Object target, Object master, @Nullable Object[] made, int[] links, int at) {
        try {
            handles().fill.invokeExact(target, master, made, links, at);
        } catch (Throwable e) {
            throw Calls.rethrown(e);
        }
    }

    private Handles handles() {
        Handles known = handles;
        if (known == null) {
            known = compose();
            handles = known;
        }
        return known;
    }

    private Handles compose() {
        MethodHandle allocate = Instantiator.allocator(type);
        MethodHandle fill = assignAll(fields);
        MethodHandle returnTarget = MethodHandles.dropArguments(
                MethodHandles.identity(Object.class),
                1,
                FILL.dropParameterTypes(0, 1).parameterList());
        return new Handles(
                allocate,
                fill,
                MethodHandles.foldArguments(MethodHandles.foldArguments(returnTarget, fill), allocate),
                parts.stream().map(Instantiator::writer).toList());
    }

    /** Halving keeps the handles of a class with hundreds of fields shallow enough to be inlined. */
    private MethodHandle assignAll(List<Field> some) {
        if (some.size() <= 1) {
            return some.isEmpty() ? MethodHandles.empty(FILL) : Calls.unchecked(() -> assign(some.get(0)));
        }
        int half = some.size() / 2;
        return MethodHandles.foldArguments(
                assignAll(some.subList(half, some.size())), assignAll(some.subList(0, half)));
    }

    private MethodHandle assign(Field field) throws IllegalAccessException {
        MethodHandle read = MethodHandles.lookup().unreflectGetter(field);
        MethodHandle write = Instantiator.setter(field);
        int part = parts.indexOf(field);
        MethodHandle value = part < 0
                ? MethodHandles.dropArguments(read, 1, Object[].class, int[].class, int.class)
                : MethodHandles.filterArguments(
                        MethodHandles.insertArguments(PART, 0, part),
                        0,
                        read.asType(read.type().changeReturnType(Object.class)));
        return MethodHandles.collectArguments(
                        write, 1, value.asType(value.type().changeReturnType(field.getType())))
                .asType(FILL);
    }
}
