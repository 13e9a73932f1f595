// Clang's frontend, which has no C API. src/clang.rs declares it and makes every decision.

#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/MacroInfo.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace clang;
using namespace llvm;

struct Contents {
  const char *bytes;
  size_t length;
  uint64_t identity;
};

struct Host {
  void *state;
  bool (*read)(void *state, const char *path, size_t length, Contents *contents);
  void (*log)(void *state, const char *text, size_t length);
  bool reads_clock;
};

namespace {

vfs::Status describe(const Twine &path, uint64_t identity, size_t length, sys::fs::file_type type) {
  return vfs::Status(path, sys::fs::UniqueID(unsigned(type), identity), {}, 0, 0, length, type, sys::fs::all_all);
}

struct HostFile : vfs::File {
  vfs::Status facts;
  std::unique_ptr<MemoryBuffer> bytes;

  HostFile(const Twine &path, Contents contents)
      : facts(describe(path, contents.identity, contents.length, sys::fs::file_type::regular_file)),
        bytes(MemoryBuffer::getMemBufferCopy({contents.bytes, contents.length}, path)) {}

  ErrorOr<vfs::Status> status() override { return facts; }
  std::error_code close() override { return {}; }
  ErrorOr<std::unique_ptr<MemoryBuffer>> getBuffer(const Twine &, int64_t, bool, bool) override {
    return std::move(bytes);
  }
};

// Clang opens files and asks only for the status of directories. Every directory is said to exist, so that the host
// sees each path that an include tries, also in directories that do not exist yet.
struct HostFiles : vfs::FileSystem {
  Host &host;

  explicit HostFiles(Host &host) : host(host) {}

  ErrorOr<vfs::Status> status(const Twine &path) override {
    return describe(path, hash_value(path.str()), 0, sys::fs::file_type::directory_file);
  }

  ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    std::string name = path.str();
    Contents contents;
    if (!host.read(host.state, name.data(), name.size(), &contents))
      return std::make_error_code(std::errc::no_such_file_or_directory);
    return std::make_unique<HostFile>(name, contents);
  }

  vfs::directory_iterator dir_begin(const Twine &, std::error_code &) override { return {}; }
  std::error_code setCurrentWorkingDirectory(const Twine &) override { return {}; }
  ErrorOr<std::string> getCurrentWorkingDirectory() const override { return std::string("/"); }
};

struct ClockWatcher : PPCallbacks {
  bool &reads_clock;

  explicit ClockWatcher(bool &reads_clock) : reads_clock(reads_clock) {}

  void MacroExpands(const Token &token, const MacroDefinition &macro, SourceRange, const MacroArgs *) override {
    if (macro.getMacroInfo() && macro.getMacroInfo()->isBuiltinMacro()) {
      StringRef name = token.getIdentifierInfo()->getName();
      reads_clock |= name == "__DATE__" || name == "__TIME__" || name == "__TIMESTAMP__";
    }
  }
};

// In `queue == 0` clang casts the zero as if to a pointer, on which its code generator crashes. This gives it the cast
// of `queue_t queue = 0`.
struct NullQueues : ASTConsumer {
  bool HandleTopLevelDecl(DeclGroupRef declarations) override {
    SmallVector<Stmt *> pending;
    for (Decl *declaration : declarations) {
      auto *variable = dyn_cast<VarDecl>(declaration);
      pending.push_back(variable ? variable->getInit() : declaration->getBody());
    }
    while (!pending.empty()) {
      Stmt *statement = pending.pop_back_val();
      if (!statement)
        continue;
      if (auto *cast = dyn_cast<CastExpr>(statement); cast && cast->getCastKind() == CK_NullToPointer)
        if (cast->getType()->isQueueT())
          cast->setCastKind(CK_ZeroToOCLOpaqueType);
      if (auto *block = dyn_cast<BlockExpr>(statement))
        pending.push_back(block->getBody());
      append_range(pending, statement->children());
    }
    return true;
  }
};

// Clang's own actions would also set up an optimiser and a backend.
struct EmitModule : ASTFrontendAction {
  LLVMContext &context;
  Host &host;
  CodeGenerator *generator = nullptr;
  std::unique_ptr<llvm::Module> module;

  EmitModule(LLVMContext &context, Host &host) : context(context), host(host) {}

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler, StringRef name) override {
    compiler.getPreprocessor().addPPCallbacks(std::make_unique<ClockWatcher>(host.reads_clock));
    auto consumer = CreateLLVMCodeGen(compiler, name, context);
    generator = consumer.get();
    if (compiler.getLangOpts().OpenCLVersion < 200)
      return consumer;
    std::vector<std::unique_ptr<ASTConsumer>> consumers;
    consumers.push_back(std::make_unique<NullQueues>());
    consumers.push_back(std::move(consumer));
    return std::make_unique<MultiplexConsumer>(std::move(consumers));
  }

  void EndSourceFileAction() override {
    if (generator)
      module = generator->ReleaseModule();
  }
};

} // namespace

extern "C" llvm::Module *trefoil_compile(LLVMContext *context, const char **arguments, size_t count, Host *host) {
  std::string log;
  raw_string_ostream stream(log);
  CompilerInstance compiler;
  compiler.setVirtualFileSystem(makeIntrusiveRefCnt<HostFiles>(*host));
  compiler.setVerboseOutputStream(stream);

  DiagnosticOptions options;
  TextDiagnosticPrinter printer(stream, options);
  DiagnosticsEngine diagnostics(DiagnosticIDs::create(), options, &printer, false);
  EmitModule action(*context, *host);
  bool succeeded = CompilerInvocation::CreateFromArgs(compiler.getInvocation(), {arguments, count}, diagnostics);
  if (succeeded) {
    compiler.createDiagnostics(new TextDiagnosticPrinter(stream, compiler.getDiagnosticOpts()));
    succeeded = compiler.ExecuteAction(action);
  }
  host->log(host->state, log.data(), log.size());
  return succeeded ? action.module.release() : nullptr;
}
