package io.stampede.objects.key;

import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.MethodCode;
import io.stampede.objects.model.MethodCode.Instruction;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.springframework.asm.Opcodes;

/**
 * Recognizes the fields in which an object only remembers its text or hash code. Such a field follows from the others,
 * and may or may not be filled in yet, so it is left out of the key.
 */
final class RememberedFields {

    private static final Set<String> REMEMBERING = Set.of("hashCode()I", "toString()Ljava/lang/String;");
    private static final Pattern NAME = Pattern.compile("(?i)[_$]?(cached)?(hash(code)?|tostring(value)?)(cache)?");

    /** The methods of the class and of those above it. */
    private final List<Map.Entry<String, MethodCode>> methods = new ArrayList<>();

    RememberedFields(Class<?> type) {
        for (Class<?> owner = type; !owner.isRecord() && !ClassInfo.isJdk(owner); owner = owner.getSuperclass()) {
            methods.addAll(ClassFile.of(owner).methods().entrySet());
        }
    }

    boolean contains(Field field) {
        return isFilledInOnDemand(field) || isNamedSo(field);
    }

    /** Whether {@code hashCode} or {@code toString} sets the field, and other methods at most reset or copy it. */
    private boolean isFilledInOnDemand(Field field) {
        boolean filled = false;
        for (Map.Entry<String, MethodCode> method : methods) {
            List<Instruction> code = method.getValue().instructions();
            for (int at : uses(code, Opcodes.PUTFIELD, field).toArray()) {
                if (REMEMBERING.contains(method.getKey())) {
                    filled |= uses(code, Opcodes.GETFIELD, field).findAny().isPresent();
                } else if (!resetsOrCopies(code.get(at - 1), field)) {
                    return false;
                }
            }
        }
        return filled
                && (Modifier.isPrivate(field.getModifiers())
                        || NAME.matcher(field.getName()).matches());
    }

    private static boolean resetsOrCopies(Instruction source, Field field) {
        return (source.opcode() >= Opcodes.ACONST_NULL && source.opcode() <= Opcodes.ICONST_0)
                || (source.opcode() == Opcodes.GETFIELD && source.name().equals(field.getName()));
    }

    /** The name is not enough: a transient {@code hash} that {@code equals} or a getter reads is content. */
    private boolean isNamedSo(Field field) {
        return Modifier.isTransient(field.getModifiers())
                && NAME.matcher(field.getName()).matches()
                && methods.stream()
                        .filter(method -> !REMEMBERING.contains(method.getKey()))
                        .allMatch(method -> uses(method.getValue().instructions(), Opcodes.GETFIELD, field)
                                .findAny()
                                .isEmpty());
    }

    private static IntStream uses(List<Instruction> code, int opcode, Field field) {
        return IntStream.range(0, code.size())
                .filter(at ->
                        code.get(at).opcode() == opcode && code.get(at).name().equals(field.getName()));
    }
}
