package io.stampede.objects.codec;

import io.stampede.objects.model.Calls;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.Constants;
import io.stampede.objects.model.Instantiator;
import io.stampede.objects.model.JdkContainer;
import io.stampede.objects.model.KeyLookup;
import io.stampede.objects.model.Parts;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.util.AbstractList;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Stores a plain class by its fields. No constructor runs, unless the class extends a JDK collection. */
final class ObjectCodec extends TypeCodec {

    /** The fields of these JDK classes only support iteration and views, so a subclass can be stored without them. */
    private static final Set<Class<?>> STATELESS_BASES = Set.of(AbstractList.class, AbstractMap.class);

    private static final Set<Class<?>> COLLECTION_BASES = Set.of(
            ArrayList.class, LinkedList.class, HashSet.class, LinkedHashSet.class, HashMap.class, LinkedHashMap.class);

    /** A subclass that overrides one of these may not give back what it is filled with. */
    private static final Set<String> FILLING_METHODS =
            Set.of("add", "addAll", "put", "clear", "toArray", "iterator", "forEach", "removeEldestEntry");

    private final Class<?> type;
    private final List<StoredField> storedFields;
    private final @Nullable KeyLookup contents;
    private final boolean table;
    private final boolean libraryValue;
    private final MethodHandle instantiator;

    ObjectCodec(Class<?> type) {
        super(Numbering.OPENED);
        this.type = type;
        this.storedFields = StoredField.allOf(type);
        JdkContainer base = JdkContainer.of(ClassInfo.jdkBase(type));
        this.contents = base == null ? null : base.lookup();
        this.table = Set.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
        this.libraryValue = AllowList.isLibraryValue(type.getName());
        this.instantiator = instantiator();
    }

    /** The reason why storing the fields of this class would lose some of its state, or null if nothing is lost. */
    static @Nullable String faultOf(Class<?> type) {
        Class<?> base = ClassInfo.jdkBase(type);
        if (COLLECTION_BASES.contains(base)) {
            boolean plain = Arrays.stream(type.getDeclaredConstructors()).anyMatch(c -> c.getParameterCount() == 0)
                    && Arrays.stream(ReflectionUtils.getAllDeclaredMethods(type))
                            .filter(method -> !ClassInfo.isJdk(method.getDeclaringClass()))
                            .noneMatch(method -> FILLING_METHODS.contains(method.getName()));
            return plain ? null : "has no constructor without arguments, or changes how " + base.getName() + " works";
        }
        return ClassInfo.of(base).fields().stream()
                .map(Field::getDeclaringClass)
                .filter(owner -> !STATELESS_BASES.contains(owner))
                .map(owner -> "inherits state from " + owner.getName() + " that cannot be stored")
                .findFirst()
                .orElse(null);
    }

    List<StoredField> storedFields() {
        return storedFields;
    }

    boolean isLibraryValue() {
        return libraryValue;
    }

    @Override
    void write(GraphWriter out, Object value) {
        out.opened(value);
        for (StoredField stored : storedFields) {
            stored.write(out, value);
        }
        if (contents != null) {
            out.writeAll(Parts.of(value));
        }
    }

    @Override
    Object read(GraphReader in) {
        in.limits().spendOnObject(storedFields.size());
        Object value = Calls.unchecked(() -> (Object) instantiator.invokeExact());
        int id = in.opened(value);
        for (StoredField stored : storedFields) {
            stored.set(value, stored.read(in));
        }
        if (contents != null) {
            Contents.fill(in, value, in.readAll(), contents);
        } else if (table) {
            // The class may be a hash table, laid out by the hash codes of the node that wrote it. Those of enums
            // differ between processes, so it may not find its keys here.
            in.checkAtEnd(() -> Contents.requireSound(in, value));
        }
        in.closed(id);
        return value;
    }

    /** A handle of type {@code ()Object}. */
    private MethodHandle instantiator() {
        if (contents != null) {
            return Instantiator.constructor(type, List.of()).bindTo(new Object[0]);
        }
        Field singleton = Constants.singletonField(type);
        return singleton == null
                ? Instantiator.allocator(type)
                : Calls.unchecked(() -> MethodHandles.lookup().unreflectGetter(singleton))
                        .asType(MethodType.methodType(Object.class));
    }
}
