package io.stampede.objects.model;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.Handle;
import org.springframework.asm.Label;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;

/** One method of a {@link ClassFile}. A lambda's body is a method too, whose name the compiler has made up. */
public final class MethodCode extends MethodVisitor {

    /** One instruction. Its operand is a variable's number, and its owner, name and descriptor are of a member. */
    public record Instruction(
            int opcode,
            int operand,
            String owner,
            String name,
            String descriptor,
            @Nullable Label target) {

        Instruction(int opcode, int operand) {
            this(opcode, operand, "", "", "", null);
        }
    }

    /**
     * A call or a method reference.
     *
     * @param isVirtual false for a call of a static method or a constructor, or through {@code super}
     * @param callback the interface that a lambda or method reference implements, or null for a call
     * @param line 0 if the class file has no line numbers
     */
    public record CallSite(
            MethodCode caller,
            String owner,
            String name,
            String descriptor,
            boolean isVirtual,
            @Nullable String callback,
            int line) {

        /** The key of the called method in {@link ClassFile#methods}. */
        public String signature() {
            return name + descriptor;
        }
    }

    private final String methodName;
    private final boolean isBridge;
    private final List<Instruction> instructions = new ArrayList<>();
    private final List<CallSite> calls = new ArrayList<>();
    private final Map<Label, Integer> positions = new HashMap<>();
    private boolean catches;
    private int line;

    MethodCode(String name, int access) {
        super(SpringAsmInfo.ASM_VERSION);
        methodName = name;
        isBridge = (access & Opcodes.ACC_BRIDGE) != 0;
    }

    public String name() {
        return methodName;
    }

    public boolean isBridge() {
        return isBridge;
    }

    public List<Instruction> instructions() {
        return instructions;
    }

    public List<CallSite> calls() {
        return calls;
    }

    /** The position among the instructions to which a jump leads. */
    public int targetOf(Instruction jump) {
        return Objects.requireNonNull(positions.get(jump.target));
    }

    /** Whether the method has a {@code catch} or a {@code finally}. */
    public boolean catches() {
        return catches;
    }

    @Override
    public void visitLineNumber(int number, Label start) {
        line = number;
    }

    @Override
    public void visitLabel(Label label) {
        positions.put(label, instructions.size());
    }

    @Override
    public void visitTryCatchBlock(Label start, Label end, Label handler, String type) {
        catches = true;
    }

    @Override
    public void visitInsn(int opcode) {
        visitVarInsn(opcode, 0);
    }

    @Override
    public void visitIntInsn(int opcode, int operand) {
        visitVarInsn(opcode, operand);
    }

    @Override
    public void visitVarInsn(int opcode, int variable) {
        instructions.add(new Instruction(opcode, variable));
    }

    @Override
    public void visitTypeInsn(int opcode, String type) {
        visitInsn(opcode);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
        instructions.add(new Instruction(opcode, 0, owner, name, descriptor, null));
    }

    @Override
    public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
        boolean virtual = opcode == Opcodes.INVOKEVIRTUAL || opcode == Opcodes.INVOKEINTERFACE;
        calls.add(new CallSite(this, owner, name, descriptor, virtual, null, line));
        visitFieldInsn(opcode, owner, name, descriptor);
    }

    @Override
    public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Handle target) {
                boolean virtual =
                        target.getTag() == Opcodes.H_INVOKEVIRTUAL || target.getTag() == Opcodes.H_INVOKEINTERFACE;
                String callback = Type.getReturnType(descriptor).getInternalName();
                calls.add(new CallSite(
                        this, target.getOwner(), target.getName(), target.getDesc(), virtual, callback, line));
            }
        }
        visitFieldInsn(Opcodes.INVOKEDYNAMIC, bootstrap.getOwner(), name, descriptor);
    }

    @Override
    public void visitJumpInsn(int opcode, Label label) {
        instructions.add(new Instruction(opcode, 0, "", "", "", label));
    }

    @Override
    public void visitLdcInsn(Object value) {
        visitInsn(Opcodes.LDC);
    }

    @Override
    public void visitIincInsn(int variable, int increment) {
        visitInsn(Opcodes.IINC);
    }

    @Override
    public void visitTableSwitchInsn(int min, int max, Label otherwise, Label... labels) {
        visitInsn(Opcodes.TABLESWITCH);
    }

    @Override
    public void visitLookupSwitchInsn(Label otherwise, int[] keys, Label[] labels) {
        visitInsn(Opcodes.LOOKUPSWITCH);
    }

    @Override
    public void visitMultiANewArrayInsn(String descriptor, int dimensions) {
        visitInsn(Opcodes.MULTIANEWARRAY);
    }
}
