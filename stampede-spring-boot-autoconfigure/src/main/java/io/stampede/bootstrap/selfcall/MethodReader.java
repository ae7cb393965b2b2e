package io.stampede.bootstrap.selfcall;

import static io.stampede.bootstrap.selfcall.Origin.UNKNOWN;

import io.stampede.bootstrap.selfcall.MethodCode.Call;
import io.stampede.bootstrap.selfcall.MethodCode.Dispatch;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ConstantDynamic;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/**
 * Fills in a {@link MethodCode}, by following each value from its origin to the calls that use it. It goes through the
 * code once, so it sees a loop as that is on its first turn.
 */
final class MethodReader extends MethodVisitor {

    /** Kotlin's method references pass their receiver to one of these superclasses, as the second argument. */
    private static final Set<String> KOTLIN_REFERENCES =
            Set.of("kotlin/jvm/internal/FunctionReferenceImpl", "kotlin/jvm/internal/AdaptedFunctionReference");

    /** A suspending Kotlin function parks its variables in fields whose names begin so. */
    private static final String KOTLIN_PARKED = "L$";

    private final MethodCode code;
    private final Set<Origin.Field> finalFields;
    private final @Nullable String file;
    private final Map<Label, Frame> jumps = new HashMap<>();
    private final MultiValueMap<Label, Label> handlers = new LinkedMultiValueMap<>();
    private final Map<Origin.Field, Origin> parked = new HashMap<>();
    private Frame frame = new Frame();
    private boolean fallsThrough = true;
    private String place = "";

    MethodReader(MethodCode code, int access, String descriptor, Set<Origin.Field> finalFields, @Nullable String file) {
        super(SpringAsmInfo.ASM_VERSION);
        this.code = code;
        this.finalFields = finalFields;
        this.file = file;
        int slot = 0;
        int index = 0;
        if ((access & Opcodes.ACC_STATIC) == 0) {
            frame.setLocal(slot++, new Origin.Argument(index++));
        }
        for (Type type : Type.getArgumentTypes(descriptor)) {
            frame.setLocal(slot, new Origin.Argument(index++));
            slot += type.getSize();
        }
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean onInterface) {
        List<Origin> arguments = popArguments(descriptor);
        if (opcode != Opcodes.INVOKESTATIC) {
            arguments.add(0, frame.pop(1));
        }
        if (KOTLIN_REFERENCES.contains(owner) && descriptor.startsWith("(ILjava/lang/Object;")) {
            code.stores().put(new Origin.Field(code.owner(), "receiver"), arguments.get(2));
        }
        Dispatch dispatch = switch (opcode) {
            case Opcodes.INVOKESTATIC -> Dispatch.STATIC;
            case Opcodes.INVOKESPECIAL -> Dispatch.EXACT;
            default -> Dispatch.VIRTUAL;
        };
        code.calls().add(new Call(dispatch, owner, name, descriptor, arguments, place));
        frame.push(UNKNOWN, Type.getReturnType(descriptor).getSize());
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... constants) {
        List<Origin> captured = popArguments(descriptor);
        if (bootstrap.getOwner().equals("java/lang/invoke/LambdaMetafactory") && constants[1] instanceof Handle body) {
            Dispatch dispatch = switch (body.getTag()) {
                case Opcodes.H_INVOKESTATIC -> Dispatch.STATIC;
                case Opcodes.H_INVOKESPECIAL, Opcodes.H_NEWINVOKESPECIAL -> Dispatch.EXACT;
                default -> Dispatch.VIRTUAL;
            };
            if (body.getTag() == Opcodes.H_NEWINVOKESPECIAL) {
                captured.add(0, UNKNOWN);
            }
            code.calls().add(new Call(dispatch, body.getOwner(), body.getName(), body.getDesc(), captured, place));
        }
        frame.push(UNKNOWN, Type.getReturnType(descriptor).getSize());
    }

    private List<Origin> popArguments(String descriptor) {
        List<Origin> arguments = new ArrayList<>();
        Type[] types = Type.getArgumentTypes(descriptor);
        for (int i = types.length - 1; i >= 0; i--) {
            arguments.add(0, frame.pop(types[i].getSize()));
        }
        return arguments;
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        Origin.Field field = new Origin.Field(owner, name);
        int size = Type.getType(descriptor).getSize();
        switch (opcode) {
            case Opcodes.GETSTATIC -> frame.push(UNKNOWN, size);
            case Opcodes.PUTSTATIC -> frame.pop(size);
            case Opcodes.GETFIELD -> {
                frame.pop(1);
                frame.push(parked.getOrDefault(field, field), size);
            }
            default -> {
                Origin value = frame.pop(size);
                frame.pop(1);
                if (finalFields.contains(field)) {
                    code.stores().put(field, value);
                } else if (name.startsWith(KOTLIN_PARKED)) {
                    parked.put(field, value);
                }
            }
        }
    }

    @Override
    public void visitVarInsn(int opcode, int slot) {
        switch (opcode) {
            case Opcodes.ILOAD, Opcodes.FLOAD, Opcodes.ALOAD -> frame.push(frame.local(slot), 1);
            case Opcodes.LLOAD, Opcodes.DLOAD -> frame.push(frame.local(slot), 2);
            case Opcodes.LSTORE, Opcodes.DSTORE -> frame.setLocal(slot, frame.pop(2));
            default -> frame.setLocal(slot, frame.pop(1));
        }
    }

    @Override
    public void visitIincInsn(int slot, int increment) {
        frame.setLocal(slot, UNKNOWN);
    }

    @Override
    public void visitInsn(int opcode) {
        if (opcode == Opcodes.ATHROW || (opcode >= Opcodes.IRETURN && opcode <= Opcodes.RETURN)) {
            fallsThrough = false;
        } else {
            frame.execute(opcode);
        }
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        frame.replace(opcode == Opcodes.NEWARRAY ? 1 : 0, 1);
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        if (opcode != Opcodes.CHECKCAST) {
            frame.replace(opcode == Opcodes.NEW ? 0 : 1, 1);
        }
    }

    @Override
    public void visitLdcInsn(Object value) {
        boolean wide = value instanceof Long
                || value instanceof Double
                || (value instanceof ConstantDynamic constant && constant.getSize() == 2);
        frame.push(UNKNOWN, wide ? 2 : 1);
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        frame.replace(dimensions, 1);
    }

    @Override
    public void visitJumpInsn(int opcode, Label target) {
        if (opcode == Opcodes.GOTO) {
            fallsThrough = false;
        } else {
            frame.pop(opcode >= Opcodes.IF_ICMPEQ && opcode <= Opcodes.IF_ACMPNE ? 2 : 1);
        }
        jumps.merge(target, frame.copy(), Frame::merge);
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... cases) {
        visitSwitch(otherwise, cases);
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] cases) {
        visitSwitch(otherwise, cases);
    }

    private void visitSwitch(Label otherwise, Label[] cases) {
        frame.pop(1);
        for (Label target : cases) {
            visitJumpInsn(Opcodes.GOTO, target);
        }
        visitJumpInsn(Opcodes.GOTO, otherwise);
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, @Nullable String type) {
        handlers.add(start, handler);
    }

    @Override
    public void visitLabel(Label label) {
        Frame jumped = jumps.remove(label);
        if (jumped != null) {
            frame = fallsThrough ? jumped.merge(frame) : jumped;
        }
        fallsThrough = true;
        for (Label handler : handlers.getOrDefault(label, List.of())) {
            jumps.merge(handler, frame.caught(), Frame::merge);
        }
    }

    @Override
    public void visitLineNumber(int line, Label start) {
        place = file == null ? "" : file + ":" + line;
    }
}
