package io.stampede.objects.copy;

import io.stampede.objects.model.Calls;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.SerialForm;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Copies state that only a class's own serialization methods can reach, such as that of a {@code TreeMap} or of an
 * exception. The fields that an application's subclass adds are copied one by one, as those of any plain class are.
 */
final class SerialCopier extends ClassCopier.Fillable {

    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Master(Object fields, @Nullable Object[] items) {}

    private final FieldCopier fields;
    private final SerialForm form;

    SerialCopier(FieldCopier fields, SerialForm form) {
        this.fields = fields;
        this.form = form;
    }

    /**
     * Copies through the stand-in that the class's {@code writeReplace} returns, or returns null if it has no such
     * method.
     */
    static @Nullable ClassCopier throughStandIn(Class<?> type) {
        MethodHandle writeReplace = SerialForm.method("writeReplace", type);
        if (writeReplace == null) {
            return null;
        }
        ClassValue<Optional<MethodHandle>> readResolve =
                ClassInfo.perClass(standIn -> Optional.ofNullable(SerialForm.method("readResolve", standIn)));
        return new BuiltCopier(
                original -> BuiltCopier.only(Calls.unchecked(() -> writeReplace.invoke(original))),
                parts -> {
                    Object standIn = BuiltCopier.first(parts);
                    return Calls.unchecked(() ->
                            readResolve.get(standIn.getClass()).orElseThrow().invoke(standIn));
                },
                BuiltCopier.Trait.INSPECTS_ALL);
    }

    @Override
    @Nullable
    Object[] parts(Object original) {
        @Nullable Object[] items = form.itemsOf(original);
        @Nullable Object[] parts = Arrays.copyOf(fields.parts(original), fields.partCount() + items.length);
        System.arraycopy(items, 0, parts, fields.partCount(), items.length);
        return parts;
    }

    @Override
    boolean inspects(int part) {
        return !isField(part);
    }

    @Override
    boolean isField(int part) {
        return part < fields.partCount();
    }

    @Override
    Object master(Object original, @Nullable Object[] shared) {
        return new Master(
                fields.master(original, shared), Arrays.copyOfRange(shared, fields.partCount(), shared.length));
    }

    @Override
    Object allocate(Object master) {
        return fields.allocate(master);
    }

    @Override
    void fill(Object target, Object master, @Nullable Object[] made, int[] links, int at) {
        Master own = (Master) master;
        fields.fill(target, own.fields, made, links, at);
        form.restore(target, allParts(own.items, made, links, at < 0 ? at : at + fields.partCount()));
    }
}
