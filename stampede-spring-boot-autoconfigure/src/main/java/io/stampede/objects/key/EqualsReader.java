package io.stampede.objects.key;

import io.stampede.objects.key.Equality.EqualField;
import io.stampede.objects.model.ClassFile;
import io.stampede.objects.model.ClassInfo;
import io.stampede.objects.model.MethodCode;
import io.stampede.objects.model.MethodCode.Instruction;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Opcodes;
import org.springframework.asm.Type;
import org.springframework.util.ReflectionUtils;

/**
 * Finds the fields that must match for an {@code equals} method to return true. It follows every path through the
 * method's bytecode, notes which fields each path has found to match, and keeps those that all successful paths share.
 * A path that meets an instruction which this class does not know counts as successful, so the answer errs towards
 * fewer fields.
 *
 * <p>{@code hashCode} would be simpler to ask, but it differs between JVMs once it involves an enum or a class.
 */
final class EqualsReader {

    static final String EQUALS = "equals(Ljava/lang/Object;)Z";

    private static final int MOST_STEPS = 20_000;

    private static final Pattern STATIC_EQUALS =
            Pattern.compile("java/util/(Objects|Arrays)\\.(equals|deepEquals)|kotlin/jvm/internal/Intrinsics\\.areEqual"
                    + "|com/google/common/base/Objects\\.equal|org/springframework/util/ObjectUtils\\.nullSafeEquals");
    private static final Pattern STATIC_COMPARE = Pattern.compile("java/lang/(Double|Float|Long|Integer)\\.compare");
    private static final Pattern SAME_VALUE = Pattern.compile(
            "java/lang/\\w+\\.(doubleToLongBits|floatToIntBits)|java/lang/(Long|Integer|Boolean)\\.valueOf");

    /** What is known of a value on the stack or in a variable. It may also be a {@link Read} or a {@link Test}. */
    private enum Value {
        THIS,
        OTHER,
        ZERO,
        ONE,
        UNKNOWN
    }

    /** The value of a field of {@code THIS} or {@code OTHER}. */
    private record Read(Object object, Field field) {}

    /** A comparison's result, which shows that fields match by being zero, or else by not being zero. */
    private record Test(Set<EqualField> matches, boolean whenZero) {}

    /** One way through the method, up to some instruction. */
    private record Path(
            int at, List<Object> stack, Map<Integer, Object> variables, Set<EqualField> matches, Set<Read> nulls) {

        Path copyAt(int position) {
            return new Path(
                    position,
                    new ArrayList<>(stack),
                    new HashMap<>(variables),
                    new HashSet<>(matches),
                    new HashSet<>(nulls));
        }

        Object pop() {
            return stack.remove(stack.size() - 1);
        }
    }

    private final Class<?> type;
    private final MethodCode code;
    private final Deque<Path> open = new ArrayDeque<>();
    private @Nullable Set<EqualField> shared;

    private EqualsReader(Class<?> type, MethodCode code) {
        this.type = type;
        this.code = code;
    }

    /** Reads the {@code equals} that {@code owner} declares, as it runs on an instance of {@code type}. */
    static Set<EqualField> matches(Class<?> type, Class<?> owner) {
        MethodCode code =
                ClassInfo.isJdk(owner) ? null : ClassFile.of(owner).methods().get(EQUALS);
        return code == null || code.catches() || code.instructions().isEmpty()
                ? Set.of()
                : new EqualsReader(type, code).read();
    }

    private Set<EqualField> read() {
        Set<Path> seen = new HashSet<>();
        open.add(new Path(0, List.of(), Map.of(0, Value.THIS, 1, Value.OTHER), Set.of(), Set.of()));
        while (!open.isEmpty()) {
            Path path = open.pop();
            if (seen.size() > MOST_STEPS) {
                return Set.of();
            }
            if (seen.add(path)) {
                Path next = path.copyAt(path.at + 1);
                if (step(code.instructions().get(path.at), next)) {
                    open.push(next);
                }
            }
        }
        return shared == null ? Set.of() : shared;
    }

    /** Applies an instruction to a path, and returns whether the path goes on with the next one. */
    private boolean step(Instruction instruction, Path path) {
        List<Object> stack = path.stack;
        switch (instruction.opcode()) {
            case Opcodes.ALOAD, Opcodes.ILOAD, Opcodes.LLOAD, Opcodes.FLOAD, Opcodes.DLOAD ->
                stack.add(path.variables.getOrDefault(instruction.operand(), Value.UNKNOWN));
            case Opcodes.ASTORE, Opcodes.ISTORE, Opcodes.LSTORE, Opcodes.FSTORE, Opcodes.DSTORE ->
                path.variables.put(instruction.operand(), path.pop());
            case Opcodes.ICONST_0 -> stack.add(Value.ZERO);
            case Opcodes.ICONST_1 -> stack.add(Value.ONE);
            case Opcodes.ACONST_NULL, Opcodes.LDC, Opcodes.GETSTATIC, Opcodes.LCONST_0 -> stack.add(Value.UNKNOWN);
            case Opcodes.CHECKCAST -> {}
            case Opcodes.POP -> path.pop();
            case Opcodes.DUP -> stack.add(stack.get(stack.size() - 1));
            case Opcodes.INSTANCEOF -> stack.set(stack.size() - 1, Value.UNKNOWN);
            case Opcodes.GETFIELD -> stack.add(field(path.pop(), instruction));
            case Opcodes.LCMP -> stack.add(new Test(compare(path.pop(), path.pop(), false), true));
            case Opcodes.INVOKEVIRTUAL, Opcodes.INVOKEINTERFACE, Opcodes.INVOKESPECIAL, Opcodes.INVOKESTATIC ->
                call(instruction, path);
            case Opcodes.IFEQ, Opcodes.IFNE, Opcodes.IFNULL, Opcodes.IFNONNULL -> {
                branchOnZero(instruction, path.pop(), path);
                return false;
            }
            case Opcodes.IF_ACMPEQ, Opcodes.IF_ACMPNE, Opcodes.IF_ICMPEQ, Opcodes.IF_ICMPNE -> {
                branchOnSame(instruction, path.pop(), path.pop(), path);
                return false;
            }
            case Opcodes.GOTO -> {
                open.push(branch(instruction, path, true));
                return false;
            }
            case Opcodes.IRETURN -> {
                Object result = path.pop();
                if (result instanceof Test test && !test.whenZero) {
                    path.matches.addAll(test.matches);
                }
                if (result != Value.ZERO) {
                    maySucceed(path);
                }
                return false;
            }
            default -> {
                maySucceed(path);
                return false;
            }
        }
        return true;
    }

    private void maySucceed(Path path) {
        if (shared == null) {
            shared = path.matches;
        } else {
            shared.retainAll(path.matches);
        }
    }

    private Path branch(Instruction jump, Path path, boolean taken) {
        return path.copyAt(taken ? code.targetOf(jump) : path.at);
    }

    private void branchOnZero(Instruction jump, Object value, Path path) {
        boolean jumpsOnZero = jump.opcode() == Opcodes.IFEQ || jump.opcode() == Opcodes.IFNULL;
        Path zero = branch(jump, path, jumpsOnZero);
        Path other = branch(jump, path, !jumpsOnZero);
        if (value instanceof Test test) {
            (test.whenZero ? zero : other).matches.addAll(test.matches);
        } else if (value instanceof Read read) {
            if (zero.nulls.remove(new Read(read.object == Value.THIS ? Value.OTHER : Value.THIS, read.field))) {
                zero.matches.add(new EqualField(read.field, false));
            } else {
                zero.nulls.add(read);
            }
        }
        if (value != Value.ONE) {
            open.push(zero);
        }
        if (value != Value.ZERO) {
            open.push(other);
        }
    }

    private void branchOnSame(Instruction jump, Object one, Object other, Path path) {
        boolean jumpsOnSame = jump.opcode() == Opcodes.IF_ACMPEQ || jump.opcode() == Opcodes.IF_ICMPEQ;
        open.push(branch(jump, path, !jumpsOnSame));
        // An object matches itself in every field, so that path rules none out.
        if (!(isSubject(one) && isSubject(other) && !one.equals(other))) {
            Path same = branch(jump, path, jumpsOnSame);
            same.matches.addAll(compare(one, other, false));
            open.push(same);
        }
    }

    private void call(Instruction call, Path path) {
        List<Object> operands = new ArrayList<>();
        int count = Type.getArgumentTypes(call.descriptor()).length + (call.opcode() == Opcodes.INVOKESTATIC ? 0 : 1);
        for (int i = 0; i < count; i++) {
            operands.add(0, path.pop());
        }
        if (!call.descriptor().endsWith(")V")) {
            path.stack.add(
                    count == 1
                            ? resultOf(call, operands.get(0))
                            : count == 2 ? resultOf(call, operands.get(0), operands.get(1)) : Value.UNKNOWN);
        }
    }

    private Object resultOf(Instruction call, Object operand) {
        if (SAME_VALUE.matcher(call.owner() + "." + call.name()).matches()) {
            return operand instanceof Read read && read.field.getType().isPrimitive() ? operand : Value.UNKNOWN;
        }
        Class<?> owner = isSubject(operand) && call.opcode() != Opcodes.INVOKESTATIC ? ownClass(call) : null;
        Method getter = owner == null ? null : ReflectionUtils.findMethod(owner, call.name());
        if (getter == null || !getter.equals(ReflectionUtils.findMethod(type, call.name()))) {
            return Value.UNKNOWN;
        }
        MethodCode body = ClassFile.of(getter.getDeclaringClass()).methods().get(call.name() + call.descriptor());
        return body != null
                        && body.instructions().size() == 3
                        && body.instructions().get(1).opcode() == Opcodes.GETFIELD
                ? field(operand, body.instructions().get(1))
                : Value.UNKNOWN;
    }

    private Object resultOf(Instruction call, Object first, Object second) {
        String method = call.owner() + "." + call.name();
        boolean isEquals = call.opcode() != Opcodes.INVOKESTATIC && EQUALS.equals(call.name() + call.descriptor());
        Class<?> parent = isEquals && call.opcode() == Opcodes.INVOKESPECIAL ? ownClass(call) : null;
        Method inherited = parent == null ? null : ReflectionUtils.findMethod(parent, "equals", Object.class);
        if (inherited != null && first == Value.THIS && second == Value.OTHER) {
            return new Test(matches(type, inherited.getDeclaringClass()), false);
        }
        if (isEquals || STATIC_EQUALS.matcher(method).matches()) {
            return new Test(compare(first, second, false), false);
        }
        if (method.equals("java/lang/String.equalsIgnoreCase")) {
            return new Test(compare(first, second, true), false);
        }
        return STATIC_COMPARE.matcher(method).matches() ? new Test(compare(first, second, false), true) : Value.UNKNOWN;
    }

    private Object field(Object object, Instruction read) {
        Class<?> owner = isSubject(object) ? ownClass(read) : null;
        Field field = owner == null ? null : ReflectionUtils.findField(owner, read.name());
        return field == null ? Value.UNKNOWN : new Read(object, field);
    }

    /** The class that the instruction names, if that is the class being read or one above it. */
    private @Nullable Class<?> ownClass(Instruction instruction) {
        Class<?> owner = type;
        while (owner != null && !Type.getInternalName(owner).equals(instruction.owner())) {
            owner = owner.getSuperclass();
        }
        return owner;
    }

    private static boolean isSubject(Object value) {
        return value == Value.THIS || value == Value.OTHER;
    }

    private static Set<EqualField> compare(Object one, Object other, boolean ignoringCase) {
        return one instanceof Read left
                        && other instanceof Read right
                        && left.field.equals(right.field)
                        && !left.object.equals(right.object)
                ? Set.of(new EqualField(left.field, ignoringCase))
                : Set.of();
    }
}
