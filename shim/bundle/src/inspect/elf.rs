//! The ELF container that cubins, AMD code objects and CPU images share.

use super::Fault;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use object::{LittleEndian, SectionIndex};
use std::collections::HashMap;

type Header = FileHeader64<LittleEndian>;
const LE: LittleEndian = LittleEndian;

/// An ELF file whose tables, segments and sections all lie within its bytes.
pub struct Elf<'a> {
    bytes: &'a [u8],
    header: &'a Header,
    sections: SectionTable<'a, Header>,
    /// A cubin has several sections for each of its kernels, and may have thousands of those.
    by_name: HashMap<&'a [u8], &'a [u8]>,
}

/// A symbol that the file defines.
pub struct Symbol<'a> {
    pub name: &'a str,
    pub kind: u8,
    pub other: u8,
    pub size: usize,
    pub section: &'a [u8],
}

impl<'a> Elf<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Fault> {
        let header = (Header::parse(bytes).ok())
            .filter(|header| header.is_little_endian())
            .ok_or("its header is cut short, or is not 64-bit little-endian")?;
        let outside = |what| {
            format!(
                "{what} does not fit its {} bytes; is it cut short?",
                bytes.len()
            )
        };
        let segments = (header.program_headers(LE, bytes)).map_err(|_| outside("a table"))?;
        let sections = (header.sections(LE, bytes)).map_err(|_| outside("a table"))?;
        if segments.iter().any(|one| one.data(LE, bytes).is_err()) {
            return Err(outside("a segment"));
        }
        let mut by_name = HashMap::new();
        for section in sections.iter().skip(1) {
            let name = (sections.section_name(LE, section)).map_err(|_| outside("a name"))?;
            let reserves = header.e_machine(LE) == super::nvidia::MACHINE
                && section.sh_type(LE) >= elf::SHT_LOPROC
                && super::nvidia::only_reserves_memory(name);
            if !reserves {
                let data = section.data(LE, bytes).map_err(|_| outside("a section"))?;
                by_name.insert(name, data);
            }
        }
        Ok(Self {
            bytes,
            header,
            sections,
            by_name,
        })
    }

    pub fn machine(&self) -> u16 {
        self.header.e_machine(LE)
    }

    pub fn flags(&self) -> u32 {
        self.header.e_flags(LE)
    }

    pub fn abi_version(&self) -> u8 {
        self.header.e_ident.abi_version
    }

    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.by_name.get(name.as_bytes()).copied()
    }

    /// The text of the first note with this owner and type.
    pub fn note(&self, owner: &[u8], kind: u32) -> Option<&'a [u8]> {
        let notes = (self.sections.iter()).filter_map(|one| one.notes(LE, self.bytes).ok()?);
        (notes.flat_map(|notes| notes.map_while(Result::ok)))
            .find(|note| note.name() == owner && note.n_type(LE) == kind)
            .map(|note| note.desc())
    }

    /// What the table of this type, `SHT_SYMTAB` or `SHT_DYNSYM`, defines.
    pub fn symbols(&self, table: u32) -> Result<Vec<Symbol<'a>>, Fault> {
        let unreadable = || "its symbol table cannot be read";
        let table = (self.sections.symbols(LE, self.bytes, table).ok()).ok_or_else(unreadable)?;
        let defined = table.iter().filter(|symbol| {
            (1..elf::SHN_LORESERVE).contains(&symbol.st_shndx(LE))
                && symbol.st_type() != elf::STT_SECTION
        });
        let symbols = defined.map(|symbol| {
            let section = SectionIndex(symbol.st_shndx(LE).into());
            let section = self.sections.section(section).ok()?;
            Some(Symbol {
                name: str::from_utf8(table.symbol_name(LE, symbol).ok()?).ok()?,
                kind: symbol.st_type(),
                other: symbol.st_other(),
                size: symbol.st_size(LE).try_into().ok()?,
                section: self.sections.section_name(LE, section).ok()?,
            })
        });
        Ok(symbols.collect::<Option<_>>().ok_or_else(unreadable)?)
    }
}
